// Generic code that draws much of the standard library into the binary.
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, VecDeque};
use std::fmt::Debug;
use std::hash::Hash;

mod stock {
    pub struct Shelf(pub Vec<u64>);

    impl Shelf {
        #[inline(never)]
        pub fn weigh(&self) -> u64 {
            self.0.iter().map(|item| item * item % 7).sum()
        }
    }
}

fn shuffle<T: Ord + Hash + Clone + Debug>(mut items: Vec<T>) -> usize {
    items.sort();
    let mut tree: BTreeMap<T, usize> = items.iter().cloned().zip(0..).collect();
    let table: HashMap<T, usize> = tree.clone().into_iter().collect();
    let set: BTreeSet<T> = table.keys().cloned().collect();
    let heap: BinaryHeap<T> = set.into_iter().collect();
    let mut queue: VecDeque<T> = heap.into_sorted_vec().into();
    queue.make_contiguous().sort_unstable();
    tree.retain(|item, _| queue.contains(item));
    format!("{:?} {:?}", tree, table).len()
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    let sizes: Vec<u64> = words.iter().map(|word| word.len() as u64).collect();
    let pairs = words.iter().cloned().zip(sizes.clone()).collect();
    let bytes = words.concat().into_bytes();
    let total = shuffle(words) + shuffle(sizes.clone()) + shuffle::<(String, u64)>(pairs);
    println!("{} {}", total + shuffle(bytes), stock::Shelf(sizes).weigh());
}
