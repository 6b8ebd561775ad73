//! Empty, but for `cargo fuzz`: fleet has no Rust API.

#![cfg(fuzzing)]
#![allow(dead_code, unused_imports, reason = "the fuzz targets use a part of the program")]

mod app;
mod code;
mod domain;
mod exec;
mod formats;
pub mod fuzz;
mod gate;
mod git;
mod harness;
mod home;
mod mcp;
mod os;
mod panes;
mod search;
mod server;
mod storage;
mod team;
mod term;
mod ui;
mod wire;
