//! Has cargo build again when a file is added to the web page, which the embedding macro cannot notice.

fn main() {
    println!("cargo::rerun-if-changed=src/front/http/page");
}
