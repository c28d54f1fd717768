//! The table of medians and ratios, in Markdown.

const HEADINGS: [&str; 8] = [
    "case",
    "serialno",
    "baseline",
    "baseline is",
    "unit",
    "ratio",
    "target",
    "met",
];

pub type Cells = [String; HEADINGS.len()];

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

/// One figure from each round, in order of size.
pub struct Samples(Vec<f64>);

pub struct Row {
    pub case: String,
    pub unit: &'static str,
    pub target: Target,
    pub serialno: Samples,
    pub baseline: Option<(String, Samples)>,
}

impl Samples {
    pub fn new(mut samples: Vec<f64>) -> Self {
        samples.sort_by(f64::total_cmp);
        Self(samples)
    }

    fn median(&self) -> f64 {
        self.0[self.0.len() / 2]
    }

    /// The median, and half the range as a share of it.
    fn describe(&self) -> String {
        let (median, range) = (self.median(), self.0[self.0.len() - 1] - self.0[0]);
        let spread = 50.0 * range / median.abs().max(f64::MIN_POSITIVE);
        format!("{} ±{spread:.0}%", figure(median))
    }
}

impl Row {
    pub fn cells(&self) -> Cells {
        let ours = self.serialno.median();
        let (judged, suffix, [theirs, baseline, ratio]) = match &self.baseline {
            Some((name, theirs)) => {
                let ratio = ours / theirs.median();
                let cells = [theirs.describe(), name.clone(), format!("{ratio:.2}x")];
                (ratio, "x", cells)
            }
            None => (ours, "", Default::default()),
        };
        let verdict = |met| if met { "yes" } else { "NO" };
        let (target, met) = match self.target {
            Target::AtLeast(least) => (format!("≥ {least}{suffix}"), verdict(judged >= least)),
            Target::AtMost(most) => (format!("≤ {most}{suffix}"), verdict(judged <= most)),
            Target::None => Default::default(),
        };
        [
            self.case.clone(),
            self.serialno.describe(),
            theirs,
            baseline,
            self.unit.into(),
            ratio,
            target,
            met.into(),
        ]
    }
}

pub fn table(rows: &[Cells]) -> String {
    first_columns(rows, HEADINGS.len())
}

pub fn first_columns(rows: &[Cells], count: usize) -> String {
    let mut lines = vec![HEADINGS.map(String::from)];
    lines.extend_from_slice(rows);
    let widths: [usize; HEADINGS.len()] = std::array::from_fn(|column| {
        let widths = lines.iter().map(|cells| cells[column].chars().count());
        widths.max().unwrap_or_default()
    });
    lines.insert(1, widths.map(|width| "-".repeat(width)));

    let mut table = String::new();
    for cells in lines {
        for (cell, width) in cells.iter().zip(widths).take(count) {
            table += &format!("| {cell:width$} ");
        }
        table += "|\n";
    }
    table
}

/// Three significant digits, or every whole one.
fn figure(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{value:.decimals$}")
}
