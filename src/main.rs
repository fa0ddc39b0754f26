fn main() -> std::process::ExitCode {
    wecrew::main()
}
