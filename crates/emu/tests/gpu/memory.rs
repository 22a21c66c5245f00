//! Memory as the host sees it.

use vc4_emu::{Gpu, MemoryError};

const BASE: u32 = 0x4000_0ff0;

#[test]
fn words_cross_pages_and_start_as_unwritten_garbage() {
    let mut gpu = Gpu::default();
    let memory = gpu.memory_mut();
    memory.allocate_at(BASE, 12_000).unwrap();
    let (pattern, mut words) = (Vec::from_iter(0..2000), vec![0; 3000]);
    memory.write(BASE, &pattern).unwrap();
    memory.read(BASE, &mut words).unwrap();
    assert_eq!(words[..2000], pattern);
    assert!(words[2000..].iter().all(|&word| word != 0));
    assert!(memory.is_written(BASE, 2000) && !memory.is_written(BASE, 2001));
}

#[test]
fn bad_requests_are_refused() {
    let mut gpu = Gpu::default();
    let memory = gpu.memory_mut();
    memory.allocate_at(BASE, 64).unwrap();
    let alias = BASE | 0x8000_0000;
    assert_eq!(
        memory.allocate_at(alias, 4),
        Err(MemoryError::Overlap(alias))
    );
    assert_eq!(
        memory.write(alias, &[0]),
        Err(MemoryError::Unallocated(alias))
    );
    assert_eq!(
        memory.write(BASE, &[0; 17]),
        Err(MemoryError::Unallocated(BASE))
    );
    assert_eq!(
        memory.read(BASE + 2, &mut [0]),
        Err(MemoryError::Misaligned(BASE + 2))
    );
    assert_eq!(
        memory.free(BASE + 4),
        Err(MemoryError::Unallocated(BASE + 4))
    );
    assert_eq!(memory.allocate(0), Err(MemoryError::BadSize(0)));
    assert_eq!(
        memory.allocate(u32::MAX),
        Err(MemoryError::BadSize(u32::MAX.into()))
    );
}

#[test]
fn freed_contents_stay() {
    let mut gpu = Gpu::default();
    let memory = gpu.memory_mut();
    let address = memory.load(&[0x5ec2e7]).unwrap();
    memory.free(address).unwrap();
    assert_eq!(memory.allocations().count(), 0);
    assert!(
        memory
            .pages()
            .any(|(page, words)| page == address & 0x3fff_ffff && words[0] == 0x5ec2e7)
    );

    let mut word = [0];
    memory.allocate_at(address, 4).unwrap();
    memory.read(address, &mut word).unwrap();
    assert_eq!((word, memory.is_written(address, 1)), ([0x5ec2e7], false));
}
