# Who looks after which part of fleet, and the rules that hold its layers apart. See docs/architecture.md.
owners:
  terminal-: ["src/term/**"]
  runtime-: ["src/main.rs", "src/server/**", "src/keeper/**", "src/client/**", "src/wire/**", "src/os/**", "src/panes/**", "src/exec/**"]
  screen-: ["src/ui/**", "src/domain/windows/**", "themes/**", "config/config.yaml"]
  bus-: ["src/domain/**", "src/app/**", "src/mcp/**", "src/cli/**", "config/prompts/**"]
  home-: ["src/home/**", "src/storage/**", "src/setup/**", "src/formats/**", "src/search/**", "config/home/**", "config/python/**"]
  harness-: ["src/harness/**", "config/harnesses/**", "src/demo/**", "config/demo/**"]
  code-: ["src/gate/**", "src/exec/checks/**", "src/git/**", "src/domain/ownership/**", "config/forges/**"]
  release-: [".ci/**", ".github/**", "/*.toml", "/build.rs", "benches/**", "fuzz/**", "src/fuzz/**", "src/lib.rs", "scripts/**", "/LICENSE-*", "/.gitignore", "/ownership.yaml"]
exempt: ["tests/**", "docs/**", "/README.md", "/CHANGELOG.md", "*.lock"]

rules:
  - in: "src/domain/**"
    forbid: 'crate::(\{|(cli|client|demo|server|keeper|ui|mcp|app|wire|exec|gate|panes|term|harness|git|home|storage|setup|formats|search|os)\b)'
    why: The domain imports nothing above it.
  - in: "src/domain/**"
    forbid: '\b(tokio|ratatui|crossterm)::|std::(fs|process|net|thread|env)\b|(Timestamp|Instant|SystemTime)::now'
    why: The domain does no I/O and reads no clock. Rules take the time as an argument.
  - in: ["src/panes/**", "src/term/**", "src/harness/**", "src/git/**", "src/home/**", "src/storage/**", "src/formats/**", "src/search/**", "src/os/**"]
    forbid: 'crate::(cli|client|demo|server|keeper|ui|mcp|app|wire|exec|gate)\b'
    why: An adapter knows one outside thing, and nothing of who uses it.
  - in: "src/gate/**"
    forbid: 'crate::(cli|client|demo|server|keeper|ui|mcp|app|wire|exec)\b'
    why: The gate decides the same with the server up or down.
  - in: "src/exec/**"
    forbid: 'crate::(cli|client|demo|server|keeper|ui|mcp|app)\b|\b(tokio|ratatui)::'
    why: A run and its checks may be on another machine, and reach a server only by its socket.
  - in: ["src/app/**", "src/wire/**"]
    forbid: 'crate::(cli|client|demo|server|keeper|ui|mcp)\b|\b(tokio|ratatui)::'
    why: A verb leaves effects for the server, and knows nothing of who called it or how it is shown.
  - in: ["src/ui/**", "src/mcp/**"]
    forbid: 'crate::(cli|client|demo|server|keeper)\b|crate::os::(pty|stream)|\btokio::'
    why: A view reads state and returns intents. It never assumes a local PTY.
  - in: ["src/server/**", "src/keeper/**"]
    forbid: 'crate::(cli|client|demo)\b'
    why: The runtime is started by the entry layer, and never calls back into it.
  - in: "src/**"
    except: "src/term/**"
    forbid: '\bvt100::'
    why: Only the terminal adapter names vt100.
  - in: "src/**"
    except: "src/formats/yaml/**"
    forbid: '\bserde_yaml\b'
    why: serde_yaml is archived upstream, so it stays behind one module.
  - in: "src/**"
    except: "src/os/**"
    forbid: 'allow\(unsafe_code\)'
    why: Unsafe code stays in the OS module, each use with its reason.
  - in: "src/**"
    except: ["src/os/**", "src/**/tests/**"]
    forbid: 'target_os|\blibc::|"/proc\b'
    why: What differs between systems stays in the OS module.
