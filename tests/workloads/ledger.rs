// Rust's locks, on the heap. A holder sleeps under the lock that the argument names, `mutex` or
// `rwlock`, while another thread asks for it. A third is idle on a condition variable.
use std::sync::{mpsc, Arc, Condvar, Mutex, RwLock};
use std::thread;
use std::time::{Duration, Instant};

const TURNS: u32 = 30;

#[derive(Default)]
struct Ledger {
    uses_mutex: bool,
    mutex: Mutex<u64>,
    rwlock: RwLock<u64>,
    closed: Mutex<bool>,
    closing: Condvar,
}

#[inline(never)]
fn settle(ledger: &Ledger, taken: &mpsc::Sender<()>) -> u64 {
    let by_mutex = ledger.uses_mutex.then(|| ledger.mutex.lock().unwrap());
    let by_rwlock = (!ledger.uses_mutex).then(|| ledger.rwlock.write().unwrap());
    taken.send(()).unwrap();
    let start = Instant::now();
    thread::sleep(Duration::from_millis(10)); // sleeps
    drop(by_mutex); // mutex unlocks
    drop(by_rwlock); // rwlock unlocks
    start.elapsed().as_secs()
}

#[inline(never)]
fn audit(ledger: &Ledger) -> Duration {
    let asked = Instant::now();
    if ledger.uses_mutex {
        *ledger.mutex.lock().unwrap() += 1; // mutex waits
    } else {
        assert_eq!(*ledger.rwlock.read().unwrap(), 0); // rwlock waits
    }
    asked.elapsed()
}

#[inline(never)]
fn await_closing(ledger: &Ledger) {
    let mut closed = ledger.closed.lock().unwrap();
    while !*closed {
        closed = ledger.closing.wait(closed).unwrap(); // idles
    }
}

fn main() {
    let uses_mutex = std::env::args().nth(1).as_deref() == Some("mutex");
    let ledger = Arc::new(Ledger { uses_mutex, ..Default::default() });
    let (taken, when_taken) = mpsc::channel();
    let (audited, when_audited) = mpsc::channel();
    let (for_idler, for_auditor) = (ledger.clone(), ledger.clone());
    let idler = thread::spawn(move || await_closing(&for_idler));
    thread::spawn(move || {
        for () in when_taken {
            audited.send(audit(&for_auditor)).unwrap();
        }
    });
    let mut waited = Duration::ZERO;
    for _ in 0..TURNS {
        assert!(settle(&ledger, &taken) < 60);
        waited += when_audited.recv().unwrap();
    }
    *ledger.closed.lock().unwrap() = true;
    ledger.closing.notify_one();
    idler.join().unwrap();
    println!("waited_s {:.6}", waited.as_secs_f64());
}
