/// The program uses mimalloc, because searching a workflow allocates and frees many small values, and the system's
/// allocator is slow at that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    everypath::cli::main()
}
