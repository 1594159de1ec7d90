use std::sync::{Arc, Mutex};

#[allow(unconditional_recursion)]
fn depth(n: u64) -> u64 {
    std::hint::black_box(depth(n + 1)) + 1
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("poison") => {
            let prices = Arc::new(Mutex::new(vec![]));
            let shared = prices.clone();
            let _ = std::thread::spawn(move || stock::price(&shared.lock().unwrap(), 1)).join();
            prices.lock().unwrap().push(3);
        }
        Some("overflow") => println!("{}", depth(0)),
        _ => println!("{}", stock::price(&[1, 2], 7)),
    }
}
