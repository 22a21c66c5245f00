use crate::iso::script::Layout;
pub(super) const LAYOUT: Layout = Layout { steps: &[], end: 0 };
