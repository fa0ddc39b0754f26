//! Links the binary at a fixed address on Linux.
//!
//! A position-independent one writes 2.5 MiB of pointers at each start, and each guardian is a start. Libraries, the
//! heap and the stack are still placed at random.

fn main() {
    let target = |key| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") == "linux" && target("ENV") == "gnu" && !target("FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rustc-check-cfg=cfg(fuzzing)");
    println!("cargo::rerun-if-changed=build.rs");
}
