//! What is reserved ahead never changes what a counter gives.

use crate::{Mode, in_both_modes, take};

in_both_modes! {
    fn a_counter_widened_near_the_end_of_its_lap_goes_on_above_it(mode: Mode) {
        let s = mode.setup(", max => 9999, cycle => true");
        assert_eq!(take(&s.a, "s", 9998).last(), Some(&9998));
        s.a.run("SELECT serialno.define('s', max => 999999, cycle => false)");
        assert!(s.a.next("s") > 9998);
    }

    fn a_refused_batch_does_not_use_the_counter_up(mode: Mode) {
        let s = mode.setup(", max => 999999");
        for expected in [1, 2] {
            s.a.refused("SELECT next_sequences('s', 1000000)", "2200H", "\"s\"");
            assert_eq!(s.a.next("s"), expected);
        }
        assert!(s.ceiling("s") <= 64);
    }

    fn an_open_transaction_prints_new_numbers_in_the_new_format(mode: Mode) {
        let s = mode.setup(", format => 'INV-{n}', prefetch => 100");
        s.a.run("BEGIN; SELECT next_number('s'); SELECT next_number('s'), next_number('s')");
        let b = s.db.connect();
        b.run("SELECT serialno.define('s', format => 'NEW-{n}')");
        let last = b.next("s");
        assert_eq!(s.a.text("SELECT next_number('s')"), format!("NEW-{}", last + 1));
    }

    fn a_worker_that_waits_for_a_table_gives_up(mode: Mode) {
        let s = mode.setup("");
        s.a.run(&mode.define("t", ""));
        let (holder, b) = (s.db.connect(), s.db.connect());
        b.next("s");
        s.a.wait_until(&format!("SELECT count(*) = 0 {}", s.worker()));
        holder.run("BEGIN; LOCK serialno.source");
        let call = b.start("SELECT next_sequence('t')");
        let waiting = format!("{} AND wait_event = 'relation'", s.worker());
        let worker = serialno_tests::wait_for("the worker to wait", || s.a.ints(&format!("SELECT pid {waiting}")).pop());
        s.a.wait_until(&format!("SELECT count(*) = 0 {waiting} AND pid = {worker}"));
        holder.run("COMMIT");
        let answer = call.finish();
        assert!(answer.result.is_ok() || answer.sqlstate() == Some("58000"));
        assert!(b.next("t") <= 2);
    }
}
