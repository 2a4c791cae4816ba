#include <new>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "command.h"

namespace unmix::cli {
namespace {

/// Commands process blocks of about 1 MB. By default glibc releases such blocks to the OS when they
/// are freed, and reallocating them takes longer than processing them.
void configure_allocator() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
#endif
}

ExitCode run_cli(int argc, const char* const* argv) {
  reserve_standard_descriptors();
  Console console;
  try {
    const auto command = parse_command_line(argc, argv, console);
    if (!command) return ExitCode::success;
    install_signal_handlers();
    configure_allocator();
    const ExitCode exit_code = command->run(console);
    console.finalize_output();
    return exit_code;
  } catch (const Interrupted&) {
    console.print_error("interrupted; nothing was written");
    reraise_stop_signal();
  } catch (const OptionError& error) {
    console.print_error(error.what());
    return ExitCode::usage_error;
  } catch (const std::bad_alloc&) {
    console.print_error("not enough memory");
  } catch (const std::exception& error) {
    console.print_error(error.what());
  }
  return ExitCode::input_error;
}

}  // namespace
}  // namespace unmix::cli

int main(int argc, char** argv) { return static_cast<int>(unmix::cli::run_cli(argc, argv)); }
