fn main() -> std::process::ExitCode {
    everypath::cli::main()
}
