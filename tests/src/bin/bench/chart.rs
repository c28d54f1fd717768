//! The chart of how many times faster than its baseline each case is, as SVG.

use crate::report::Cells;

const WIDTH: f64 = 960.0;
const ROW: f64 = 20.0;
const TOP: f64 = 56.0;
/// Where the bars start, at a ratio of 1.
const AXIS: f64 = 660.0;
const DECADE: f64 = 78.0;

/// Charts the rates that have a baseline. None if there is no such row.
pub fn draw(rows: &[Cells]) -> Option<String> {
    let bars: Vec<(String, f64)> = rows.iter().filter_map(bar).collect();
    let height = TOP + ROW * bars.len() as f64 + 12.0;
    let x = |ratio: f64| AXIS + DECADE * ratio.log10().clamp(-0.3, 3.2);

    let mut svg = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">"#),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        r#"<text x="12" y="22" font-size="15" font-weight="bold">How many times the baseline's rate (log scale)</text>"#.into(),
    ];
    for ratio in [1.0, 2.0, 10.0, 100.0, 1000.0] {
        let (x, y) = (x(ratio), TOP - 8.0);
        svg.push(format!(r#"<path d="M{x:.1} {y}V{height}" stroke="gainsboro"/><text x="{x:.1}" y="{}" text-anchor="middle">{ratio}x</text>"#, y - 4.0));
    }
    for (index, (label, ratio)) in bars.iter().enumerate() {
        let (y, end) = (TOP + ROW * index as f64, x(*ratio));
        let (left, right) = (end.min(AXIS), end.max(AXIS));
        let colour = if *ratio < 1.0 {
            "indianred"
        } else {
            "steelblue"
        };
        let label = label.replace('&', "&amp;").replace('<', "&lt;");
        svg.push(format!(
            r#"<g transform="translate(0 {y})"><text x="{}" y="11" text-anchor="end">{label}</text><rect x="{left:.1}" width="{:.1}" height="14" fill="{colour}"/><text x="{:.1}" y="11">{ratio:.1}x</text></g>"#,
            AXIS - 28.0,
            right - left,
            right + 4.0,
        ));
    }
    (!bars.is_empty()).then(|| svg.join("\n") + "\n</svg>\n")
}

fn bar([case, _, _, baseline, unit, ratio, ..]: &Cells) -> Option<(String, f64)> {
    let ratio = ratio.strip_suffix('x').filter(|_| unit.ends_with("/s"))?;
    Some((format!("{case} (vs {baseline})"), ratio.parse().ok()?))
}
