// Spends its time on one line, in a thread.
mod stock {
    #[inline(never)]
    pub fn weigh(rounds: u64) -> u64 {
        (0..rounds).fold(1, |sum: u64, item| sum.wrapping_mul(31) ^ item) // the hot line
    }
}

fn main() {
    let rounds = 300_000_000 * std::env::args().count() as u64;
    let worker = std::thread::spawn(move || stock::weigh(rounds) + 1);
    println!("{}", worker.join().unwrap());
}
