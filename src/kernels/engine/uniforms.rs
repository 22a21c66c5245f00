//! The words that a kernel reads as uniforms, with addresses told apart from numbers.

use crate::v3d::BusAddress;

/// A place in a stage. Only a [`Region`](super::Region) makes one, and no launcher sees its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Address(pub(super) BusAddress);

/// One uniform, or several in a row.
pub(crate) trait Uniform {
    fn append_to(&self, list: &mut Uniforms);

    fn into_list(self) -> Uniforms
    where
        Self: Sized,
    {
        Uniforms::of(&self)
    }

    /// Lets plain words be copied all at once.
    #[inline]
    fn append_all(all: &[Self], list: &mut Uniforms)
    where
        Self: Sized,
    {
        all.iter().for_each(|uniform| list.push(uniform));
    }
}

/// A list of uniforms, which may be secret.
#[derive(Default)]
pub(crate) struct Uniforms(Vec<u32>);

/// `Zeroizing` would go a word at a time, and through the spare capacity too.
impl Drop for Uniforms {
    fn drop(&mut self) {
        self.0.fill(0);
        zeroize::optimization_barrier(&self.0[..]);
    }
}

impl Uniforms {
    pub(crate) fn of(uniform: &(impl Uniform + ?Sized)) -> Self {
        let mut list = Self::default();
        list.push(uniform);
        list
    }

    /// An empty list that takes so many bytes without growing.
    pub(crate) fn with_room(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes / 4))
    }

    #[inline]
    pub(crate) fn push(&mut self, uniform: &(impl Uniform + ?Sized)) {
        uniform.append_to(self);
    }

    /// Where in a table made of these the next uniform will lie.
    pub(crate) fn byte_len(&self) -> usize {
        size_of_val(self.words())
    }

    pub(super) fn words(&self) -> &[u32] {
        &self.0
    }

    #[inline]
    fn reserve(&mut self, words: usize) {
        if words > self.0.capacity() - self.0.len() {
            self.grow(self.0.len() + words);
        }
    }

    /// Grows by hand, because a `Vec` would free its old buffer unwiped.
    #[cold]
    fn grow(&mut self, needed: usize) {
        let mut larger = Vec::with_capacity(needed.max(2 * self.0.len()).max(16));
        larger.extend_from_slice(&self.0);
        *self = Self(larger);
    }
}

impl Uniform for u32 {
    #[inline]
    fn append_to(&self, list: &mut Uniforms) {
        list.reserve(1);
        list.0.push(*self);
    }

    #[inline]
    fn append_all(all: &[Self], list: &mut Uniforms) {
        list.reserve(all.len());
        list.0.extend_from_slice(all);
    }
}

impl Uniform for Address {
    #[inline]
    fn append_to(&self, list: &mut Uniforms) {
        list.push(&self.0.get());
    }
}

/// A kernel takes zero for no address.
impl Uniform for Option<Address> {
    fn append_to(&self, list: &mut Uniforms) {
        list.push(&self.map_or(0, |address| address.0.get()));
    }
}

impl Uniform for Uniforms {
    fn append_to(&self, list: &mut Uniforms) {
        list.push(self.words());
    }

    fn into_list(self) -> Self {
        self
    }
}

impl<U: Uniform> Uniform for [U] {
    #[inline]
    fn append_to(&self, list: &mut Uniforms) {
        U::append_all(self, list);
    }
}

impl<U: Uniform, const N: usize> Uniform for [U; N] {
    #[inline]
    fn append_to(&self, list: &mut Uniforms) {
        list.push(self.as_slice());
    }
}

impl<A: Uniform, B: Uniform> Uniform for (A, B) {
    #[inline]
    fn append_to(&self, list: &mut Uniforms) {
        list.push(&self.0);
        list.push(&self.1);
    }
}

/// Defines a struct whose fields are uniforms, in the order in which the kernel reads them.
macro_rules! uniforms {
    ($(#[$outer:meta])* $visibility:vis struct $name:ident {
        $($(#[$inner:meta])* $open:vis $field:ident: $type:ty,)*
    }) => {
        $(#[$outer])*
        $visibility struct $name {
            $($(#[$inner])* $open $field: $type,)*
        }

        impl $crate::kernels::engine::Uniform for $name {
            #[inline(always)]
            fn append_to(&self, list: &mut $crate::kernels::engine::Uniforms) {
                $(list.push(&self.$field);)*
            }
        }
    };
}
pub(crate) use uniforms;
