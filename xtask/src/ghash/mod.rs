//! Generated files: ghash.

pub(crate) fn files() -> anyhow::Result<Vec<crate::generated::File>> {
    Ok(Vec::new())
}
