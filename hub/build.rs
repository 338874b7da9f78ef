//! `sqlx::migrate!` embeds the migrations, and cannot itself tell Cargo about a new one.

fn main() {
    println!("cargo::rerun-if-changed=migrations");
}
