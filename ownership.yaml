# Who looks after which part of fleet, and its rules. The diagram in docs/architecture.md holds its layers apart.
owners:
  terminal-: ["src/term/**"]
  runtime-: ["src/main.rs", "src/server/**", "src/keeper/**", "src/client/**", "src/wire/**", "src/os/**", "src/panes/**", "src/exec/**", "config/kubernetes/**"]
  screen-: ["src/ui/**", "src/domain/windows/**", "themes/**", "config/config.yaml", "config/emacs.yaml"]
  bus-: ["src/domain/**", "src/app/**", "src/mcp/**", "src/cli/**", "config/prompts/**", "config/help.txt"]
  home-: ["src/home/**", "src/storage/**", "src/team/**", "src/setup/**", "src/formats/**", "src/search/**", "config/home/**", "config/reference/**", "config/python/**"]
  harness-: ["src/harness/**", "config/harnesses/**", "src/demo/**", "config/demo/**"]
  code-: ["src/code/**", "src/gate/**", "src/exec/checks/**", "src/git/**", "src/domain/ownership/**", "config/forges/**"]
  release-: [".ci/**", ".github/**", "/*.toml", "/build.rs", "benches/**", "fuzz/**", "src/fuzz/**", "src/lib.rs", "scripts/**", "/LICENSE-*", "/.gitignore", "/ownership.yaml"]
exempt: ["tests/**", "docs/**", "/README.md", "/CHANGELOG.md", "*.lock"]

rules:
  - in: "src/domain/**"
    forbid_import: [tokio, ratatui, crossterm, "std::fs", "std::process", "std::net", "std::thread", "std::env"]
    why: The domain does no I/O.
  - in: "src/domain/**"
    forbid_code: $CLOCK::now()
    why: The domain reads no clock. Rules take the time as an argument.
  - in: ["src/exec/**", "src/app/**", "src/wire/**"]
    forbid_import: [tokio, ratatui]
    why: A verb or a run leaves effects for the server, and knows nothing of how it is shown.
  - in: ["src/ui/**", "src/mcp/**"]
    forbid_import: [tokio, src/os/pty.rs, src/os/stream.rs]
    why: A view reads state and returns intents. It never assumes a local PTY.
  - in: "src/**"
    except: "src/term/**"
    forbid_import: vt100
    why: Only the terminal adapter names vt100.
  - in: "src/**"
    except: "src/formats/yaml/**"
    forbid_import: serde_yaml
    why: serde_yaml is archived upstream, so it stays behind one module.
  - in: "src/**"
    except: "src/code/**"
    forbid_import: [tree_sitter, ast_grep_core, oxc_resolver]
    why: Only the reader of code knows a syntax tree.
  - in: "src/**"
    except: "src/os/**"
    forbid: 'allow\(unsafe_code\)'
    why: Unsafe code stays in the OS module, each use with its reason.
  - in: "src/**"
    except: ["src/os/**", "src/**/tests/**"]
    forbid: 'target_os|\blibc::|"/proc\b'
    why: What differs between systems stays in the OS module.
