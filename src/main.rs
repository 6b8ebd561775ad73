//! `fleet`: a terminal multiplexer for long-lived specialist agents. See `docs/dev/architecture.md`.

mod app;
mod cli;
mod client;
mod code;
mod demo;
mod domain;
mod exec;
mod formats;
#[cfg(test)]
mod fuzz;
mod gate;
mod git;
mod harness;
mod home;
mod keeper;
mod mcp;
mod os;
mod panes;
mod search;
mod server;
mod setup;
mod storage;
mod team;
mod term;
mod ui;
mod wire;

fn main() -> color_eyre::Result<std::process::ExitCode> {
    if let Some(code) = cli::shortcut() {
        return Ok(code);
    }
    color_eyre::install()?;
    // Asked for now, while the file is still the one that is running.
    os::process::own_path();
    cli::main()
}
