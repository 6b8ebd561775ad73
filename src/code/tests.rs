use super::*;
use crate::domain::architecture::Skip;
use crate::domain::prelude::*;

/// Reads repos that lie side by side. A path that begins with `engine:` is in the second.
fn imports(files: &[(&str, &str)]) -> Vec<String> {
    let top = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = top
            .path()
            .join(path.strip_prefix("engine:").map_or(format!("shop/{path}"), |it| format!("engine/{it}")));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let source = |label: Option<&str>| {
        let root = top.path().join(label.unwrap_or("shop"));
        Source { label: label.map(str::to_owned), folder: root.clone(), root, base: None, tip: Tip::Disk }
    };
    let all =
        Reader::of(&[source(None), source(Some("engine"))], Arc::default()).unwrap().read_all().unwrap();
    let lines = all.imports.iter().map(|it| {
        let marks = [
            (it.is_type_only, " type"),
            (it.is_test, " test"),
            (it.is_declaration, " mod"),
            (it.is_guess, " ?"),
        ];
        let marks: String = marks.into_iter().filter_map(|(is, mark)| is.then_some(mark)).collect();
        format!("{}:{} {}{marks}", it.from, it.line, it.target())
    });
    let mut lines: Vec<_> =
        lines.chain(all.unread.iter().map(|file| format!("unread {}", file.path))).collect();
    lines.sort();
    lines
}

const PYTHON: &str = r#"'''Not this:
import shop.db
'''
import json, typing as t
from ..db import (
    pool,  # import shop.web
    VERSION,
)
if t.TYPE_CHECKING:
    from shop.web import Page
else:
    from . import paging
text = "import shop.web"; import engine.core as core
def late():
    try: from .. import \
        web
    except ImportError: pass
"#;

#[test]
fn python() {
    let found = imports(&[
        ("src/shop/__init__.py", ""),
        ("src/shop/api/orders.py", PYTHON),
        ("src/shop/api/paging.py", ""),
        ("src/shop/api/json.py", ""),
        ("src/shop/db/__init__.py", "from .pool import *"),
        ("src/shop/db/pool.py", "def broken(:\n    import shop\n"),
        ("src/shop/web.py", ""),
        ("tests/test_web.py", "import shop.web"),
        ("engine:src/engine/core.py", ""),
    ]);
    let expected = [
        "src/shop/api/orders.py:10 src/shop/web.py type",
        "src/shop/api/orders.py:12 src/shop/api/paging.py",
        "src/shop/api/orders.py:13 engine:src/engine/core.py",
        "src/shop/api/orders.py:15 src/shop/web.py",
        "src/shop/api/orders.py:5 src/shop/db/__init__.py",
        "src/shop/api/orders.py:5 src/shop/db/pool.py",
        "src/shop/db/__init__.py:1 src/shop/db/pool.py",
        "src/shop/db/pool.py:2 src/shop/__init__.py",
        "tests/test_web.py:1 src/shop/web.py test",
        "unread src/shop/db/pool.py",
    ];
    assert_eq!(found, expected);
}

#[test]
fn the_excerpt_of_python_gives_what_the_whole_does() {
    let plain = PYTHON.replace("try: from", "from").replace("    except ImportError: pass\n", "");
    for text in [plain.clone(), plain.replace('\n', "\r\n"), plain.replace("    ", "\t")] {
        let whole = languages::python::outline(&Language::Python.parse(&text).unwrap());
        assert_eq!(languages::python::quick_outline(&text).unwrap().mentions, whole.mentions);
    }
}

#[test]
fn typescript() {
    let config = r#"{"extends": ["@tsconfig/node20", "@shop/config/base.json"], // a comment
        "compilerOptions": {"paths": {"@/*": ["./src/*"],},},}"#;
    let main = "import type {A} from './a.js';\nimport {type B} from '@/db';\nexport * from '@shop/ui/button';\n\
        const late = () => import(`@shop/ui`);\nconst old = require('engine');\n// import './gone'\n\
        import React from 'react';\nconst text = \"require('./a')\";";
    let found = imports(&[
        ("apps/web/tsconfig.json", config),
        ("apps/web/src/main.tsx", main),
        ("apps/web/src/a.ts", ""),
        ("apps/web/src/db/index.ts", ""),
        ("packages/config/package.json", r#"{"name": "@shop/config"}"#),
        ("packages/config/base.json", "{}"),
        (
            "packages/ui/package.json",
            r#"{"name": "@shop/ui", "exports": {".": "./dist/index.js", "./button": "./parts/b.js"}}"#,
        ),
        ("packages/ui/src/index.ts", ""),
        ("packages/ui/parts/b.js", ""),
        ("broken/tsconfig.json", "{"),
        ("broken/b.ts", "import './c'"),
        ("broken/c.ts", ""),
        ("engine:package.json", r#"{"name": "engine", "main": "lib/main.js"}"#),
        ("engine:lib/main.js", ""),
    ]);
    let expected = [
        "apps/web/src/main.tsx:1 apps/web/src/a.ts type",
        "apps/web/src/main.tsx:2 apps/web/src/db/index.ts type",
        "apps/web/src/main.tsx:3 packages/ui/parts/b.js",
        "apps/web/src/main.tsx:4 packages/ui/src/index.ts",
        "apps/web/src/main.tsx:5 engine:lib/main.js",
        "broken/b.ts:1 broken/c.ts",
        "unread broken/b.ts",
        "unread broken/c.ts",
    ];
    assert_eq!(found, expected);
}

#[test]
fn go() {
    let found = imports(&[
        ("go.mod", "module example.com/shop\nreplace old.example/engine => ../engine\n"),
        ("shop.go", "package shop"),
        (
            "api/api.go",
            "package api\nimport (\n\t\"fmt\"\n\t_ \"example.com/shop/db\"\n\t\"example.com/shop\"\n\te `old.example/engine/core`\n)",
        ),
        (
            "api/api_test.go",
            "package api_test\nimport \"example.com/shopping/db\"\nimport \"example.com/shop/db\"",
        ),
        ("db/db.go", "package db\nimport \"example.com/engine/core\""),
        ("engine:go.mod", "module example.com/engine"),
        ("engine:core/core.go", "package core"),
    ]);
    let expected = [
        "api/api.go:4 db",
        "api/api.go:5 .",
        "api/api.go:6 engine:core",
        "api/api_test.go:3 db test",
        "db/db.go:2 engine:core",
    ];
    assert_eq!(found, expected);
}

#[test]
fn rust() {
    let api = "use super::{db::{self, pool::Pool}, Shop};\nuse base::clock::*;\nfn f() { db::sql::run(); log!(\"{}\", crate::web::NAME); }\n\
        mod inner { use super::super::odd::X; }\n#[cfg(test)]\nmod tests { use crate::sim; }\nconst S: &str = \"crate::sim\";";
    let found = imports(&[
        ("Cargo.toml", "[workspace.dependencies]\nbase = {path = \"../engine\", package = \"shop-engine\"}"),
        ("app/Cargo.toml", "[package]\nname = \"my-shop\"\n[dependencies]\nbase.workspace = true"),
        ("app/src/lib.rs", "mod api;\nmod db;\nmod web;\n#[cfg(test)]\nmod sim;\nmod odd;"),
        ("app/src/main.rs", "fn main() { my_shop::web::serve() }"),
        ("app/src/api.rs", api),
        ("app/src/db/mod.rs", "pub mod pool;\npub mod sql;"),
        ("app/src/db/pool.rs", ""),
        ("app/src/db/sql.rs", ""),
        ("app/src/web.rs", ""),
        ("app/src/odd.rs", "#[path = \"elsewhere.rs\"]\nmod named;"),
        ("app/src/elsewhere.rs", "use super::X;"),
        ("app/src/sim.rs", "use crate::api;"),
        ("engine:Cargo.toml", "[package]\nname = \"shop-engine\""),
        ("engine:src/lib.rs", "pub mod clock;"),
        ("engine:src/clock.rs", ""),
    ]);
    let uses: Vec<_> = found.iter().filter(|line| !line.ends_with(" mod")).collect();
    let expected = [
        "app/src/api.rs:1 app/src/db/mod.rs",
        "app/src/api.rs:1 app/src/db/pool.rs",
        "app/src/api.rs:1 app/src/lib.rs",
        "app/src/api.rs:2 engine:src/clock.rs",
        "app/src/api.rs:3 app/src/db/sql.rs",
        "app/src/api.rs:3 app/src/web.rs",
        "app/src/api.rs:4 app/src/odd.rs",
        "app/src/api.rs:6 app/src/sim.rs test",
        "app/src/elsewhere.rs:1 app/src/odd.rs",
        "app/src/main.rs:1 app/src/web.rs",
        "app/src/sim.rs:1 app/src/api.rs test",
    ];
    assert_eq!(uses, expected);
    assert_eq!(found.len() - uses.len(), 9);
}

#[test]
fn java() {
    let orders = "package shop.api;\nimport shop.db.*;\nimport static shop.web.Page.Size.LARGE;\nimport shop.web.Guide;\n\
        /** See {@link Guide}. */\nclass Orders implements Builder {\n  Pool pool = engine.Core.start();\n  static class Builder {}\n  \
        static class Paging {}\n  Paging own; String text = \"shop.db.Sql\";\n}";
    let at = |name: &str| format!("app/src/main/java/shop/{name}.java");
    let paths =
        ["api/Orders", "api/Builder", "api/Paging", "db/Pool", "db/Sql", "web/Page", "web/Guide"].map(at);
    let mut files: Vec<_> = paths.iter().map(|path| (path.as_str(), "")).collect();
    files[0].1 = orders;
    files.push(("engine:src/main/java/engine/Core.java", ""));
    let found: Vec<_> =
        imports(&files).iter().map(|line| line.replace("app/src/main/java/shop/", "")).collect();
    let expected = [
        "api/Orders.java:2 db/Pool.java",
        "api/Orders.java:3 web/Page.java",
        "api/Orders.java:4 web/Guide.java ?",
        "api/Orders.java:6 api/Builder.java",
        "api/Orders.java:7 engine:src/main/java/engine/Core.java",
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_java_lambda_needs_the_interface_that_its_callee_names() {
    let jobs = "package run;\nimport fun.Step;\nimport fun.Other;\nclass Jobs {\n  static <T> void go(T name, Step<T> step) {}\n  \
        static <T> void go(T name, T plain) {}\n  static void either(Other one) {}\n  static void either(Runnable one) {}\n}";
    let orders = "package api;\nimport run.Jobs;\nclass Orders {\n  void f() {\n    Jobs.go(1, 2);\n    Jobs.either(() -> {});\n    \
        Jobs.go(1, /* now */ this::f);\n    Jobs.go(2, it -> {});\n  }\n}";
    let files =
        [("api/Orders.java", orders), ("run/Jobs.java", jobs), ("fun/Step.java", ""), ("fun/Other.java", "")];
    assert_eq!(
        imports(&files)[..3],
        [
            "api/Orders.java:2 run/Jobs.java",
            "api/Orders.java:7 fun/Step.java ?",
            "run/Jobs.java:2 fun/Step.java"
        ]
    );
}

#[test]
fn csharp() {
    let project =
        "<Project>\n<ItemGroup><ProjectReference Include=\"..\\Db\\Db.csproj\" /></ItemGroup></Project>";
    let orders = "\u{feff}using System;\nusing Shop.Db;\nusing Shop.Mail;\nnamespace Shop.Api;\nclass Orders {\n  List<Pool> pools;\n  int Sql { get; }\n  \
        void F() { Sql.ToString(); Clock.Now(); Money.Round(); }\n  Hidden h; // Sql\n}";
    let found = imports(&[
        ("Api/Api.csproj", project),
        ("Api/Globals.cs", "global using Shop.Time;"),
        ("Api/Orders.cs", orders),
        ("Db/Db.csproj", "<Project />"),
        ("Db/Any.cs", "namespace Shop { namespace Db { class Pool<T> {} } }"),
        ("Db/Sql.cs", "namespace Shop.Db; class Sql {}"),
        ("Db/Clock.cs", "namespace Shop.Time; static class Clock {}"),
        ("Db/Money.cs", "namespace Shop; static class Money {}"),
        ("Db/Mail/Post.cs", "namespace Shop.Mail; class Post {}"),
        ("Other/Other.csproj", "<Project />"),
        ("Other/Hidden.cs", "namespace Shop; class Hidden {}"),
    ]);
    let expected = [
        "Api/Api.csproj:2 Db/Db.csproj",
        "Api/Globals.cs:1 Db/Clock.cs",
        "Api/Orders.cs:2 Db/Any.cs",
        "Api/Orders.cs:3 Db/Mail/Post.cs",
        "Api/Orders.cs:8 Db/Clock.cs",
        "Api/Orders.cs:8 Db/Money.cs",
    ];
    assert_eq!(found, expected);
}

#[test]
fn source_in_another_language_or_too_large_is_not_taken_for_clean() {
    let huge = "x = 1\n".repeat(400_000);
    assert_eq!(imports(&[("a.kt", ""), ("b.py", &huge), ("c.md", "")]), ["unread a.kt", "unread b.py"]);
}

/// A reader of the one repo at `root`, which is given these files.
fn reader_at(root: PathBuf, files: &[(&str, &str)]) -> Reader {
    for (path, text) in files {
        std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        std::fs::write(root.join(path), text).unwrap();
    }
    let source = Source { label: None, folder: root.clone(), root, base: None, tip: Tip::Disk };
    Reader::of(&[source], Arc::default()).unwrap()
}

#[test]
fn a_folder_above_the_repo_does_not_make_its_code_a_benchmark() {
    let top = tempfile::tempdir().unwrap();
    let reader = reader_at(top.path().join("benches/shop"), &[("src/lib.rs", ""), ("benches/speed.rs", "")]);
    let tests = reader.files().into_iter().filter(|file| reader.is_test(file));
    assert_eq!(Vec::from_iter(tests.map(|file| file.path)), ["benches/speed.rs"]);
}

#[test]
fn a_go_module_is_the_workspaces_own_at_any_major_version() {
    let top = tempfile::tempdir().unwrap();
    let reader = reader_at(top.path().join("shop"), &[("go.mod", "module a.io/b/v2")]);
    assert!(manifests::own_packages(&reader).contains("a.io/b"));
}

#[test]
fn tests_and_their_skips() {
    use Skip::*;
    let table: [(Language, &str, &[Skip]); 6] = [
        (
            Language::Rust,
            "#[test] fn a() {}\n#[tokio::test]\n#[ignore = \"slow\"] async fn b() {}\nfn c() {}",
            &[Never, Always],
        ),
        (
            Language::Python,
            "@pytest.mark.parametrize('skip', [1])\ndef test_a(): pass\n@pytest.mark.skipif(WIN)\ndef test_b(): pass\n\
             def test_c():\n  pytest.skip()\n@unittest.skip('x')\nclass T:\n  def test_d(self): pass\n# def test_e(): pass",
            &[Never, Sometimes, Always, Always],
        ),
        (
            Language::TypeScript,
            "it('a', () => {}); describe.skip('s', () => { test.each([1])('b', f) }); xit('c', f); it.only('d', f); re.test('e')",
            &[Never, Always, Always, Others],
        ),
        (
            Language::Go,
            "package a\nfunc TestA(t *T) {}\nfunc TestB(t *T) { t.Skip() }\nfunc TestC(t *T) { if x { t.Skip() } }",
            &[Never, Always, Sometimes],
        ),
        (
            Language::Java,
            "class T { @Test void a() {} @Test @Disabled(\"x\") void b() {} void c() {} }",
            &[Never, Always],
        ),
        (
            Language::CSharp,
            "class T { [Fact] void A() {} [Theory(Skip = \"x\")] void B() {} [Test, Ignore] void C() {} }",
            &[Never, Always, Always],
        ),
    ];
    for (language, text, expected) in table {
        let skips: Vec<_> = cases::of(language, text).unwrap().iter().map(|case| case.skip).collect();
        assert_eq!(skips, expected, "{language:?}");
    }
}

#[test]
fn manifests_name_only_outside_packages() {
    let table = [
        (
            "Cargo.toml",
            "[dependencies]\nown = {path = \"a\"}\nshared.workspace = true\n[target.x.dev-dependencies]\nr = {package = \"rand\"}",
            "rand:5",
        ),
        (
            "pyproject.toml",
            "[project]\nkeywords = []\ndependencies = [\n# \"old\",\n\"Flask_Login[x]>=1\",\n]",
            "flask-login:5",
        ),
        ("pyproject.toml", "[tool.poetry.dependencies]\npython = \"3\"\nrich = \"1\"", "rich:3"),
        ("requirements/dev.txt", "-r base.txt\n-e .\n# old\nrich==1 # new", "rich:4"),
        ("setup.py", "setup(\n  install_requires=[\n    'rich[x]; os == \"a\"',  # 'old'\n  ])", "rich:3"),
        ("package.json", "{\"devDependencies\": {\n\"own\": \"workspace:*\",\n\"@a/b\": \"1\"}}", "@a/b:3"),
        (
            "go.mod",
            "require (\n\ta.io/b/v2 v2.0.0\n\tc.io/d v1 // indirect\n\te.io/f v1\n)\nreplace e.io/f => ../f",
            "a.io/b:2",
        ),
        (
            "pom.xml",
            "<project><!-- <dependency/> -->\n<dependency><groupId>a</groupId><artifactId>b</artifactId></dependency></project>",
            "a:b:2",
        ),
        (
            "build.gradle.kts",
            "implementation(project(\":own\"))\n// api(\"x:y:1\")\napi(\"a.b:c:1\")",
            "a.b:c:3",
        ),
        ("A.csproj", "<Project>\n<PackageReference Include=\"Dapper\" /></Project>", "Dapper:2"),
    ];
    for (path, text, expected) in table {
        let found = manifests::reader_for(path).unwrap()(text).unwrap();
        assert_eq!(
            Vec::from_iter(found.iter().map(|(name, line)| format!("{name}:{line}"))),
            [expected],
            "{path}"
        );
    }
}

#[test]
fn a_pattern_sees_through_layout_comments_and_strings() {
    let table = [
        (
            Language::CSharp,
            "class $A : BackgroundService { $$$ }",
            "// class A : BackgroundService {}\npublic sealed class B\n  : BackgroundService\n{ int x; }",
        ),
        (
            Language::CSharp,
            "Thread.Sleep($A)",
            "class A { string s = \"Thread.Sleep(1)\";\nvoid F() { Thread\n.Sleep(1); } }",
        ),
        (Language::Java, "new Thread($$$)", "class A { /* new Thread() */\nObject t = new  Thread(a, b); }"),
        (Language::Go, "fmt.Println($A)", "package a // fmt.Println(1)\nfunc f() { fmt.Println(\n1) }"),
        (Language::Python, "time.sleep($$$)", "# time.sleep(1)\ntime . sleep(\n1)"),
        (Language::Rust, "$A.unwrap()", "// a.unwrap()\nfn f() { a /* so */\n.unwrap(); }"),
        (Language::TypeScript, "console.log($$$)", "'console.log(1)';\nconsole\n.log(1, 2)"),
    ];
    for (language, pattern, text) in table {
        let lines: Vec<_> =
            patterns::find(language, pattern, text).into_iter().map(|(line, _)| line).collect();
        assert_eq!(lines, [2], "{pattern}");
        assert!(patterns::is_sound(pattern, "any"), "{pattern}");
    }
    assert!(!patterns::is_sound("def f(:", "a.py") && !patterns::is_sound("", "any"));
}

#[test]
fn what_is_no_source_is_left_unread_and_named() {
    let nested = "namespace A {".repeat(20_000) + &"}".repeat(20_000);
    let files = [("clip.ts", &"G@\0\u{10}".repeat(9000)[..]), ("deep.cs", &nested)];
    assert_eq!(imports(&files), ["unread clip.ts", "unread deep.cs"]);
}

/// A reader that looked through the whole text for each name would take minutes on these.
#[test]
fn a_manifest_near_the_limit_is_read_whole() {
    const COUNT: u32 = 40_000;
    for (name, head, entry, tail) in [
        ("Cargo.toml", "[dependencies]", "p# = '1'", ""),
        ("requirements.txt", "", "p#==1", ""),
        ("go.mod", "require (", "p# v1", ")"),
        ("a.csproj", "<P>", "<PackageReference Include='p#'/>", "</P>"),
    ] {
        let entries: String = (0..COUNT).map(|n| entry.replace('#', &n.to_string()) + "\n").collect();
        let listed = manifests::reader_for(name).unwrap()(&format!("{head}\n{entries}{tail}")).unwrap();
        assert_eq!(listed.len(), COUNT as usize);
        assert!(listed.iter().all(|(package, line)| *package == format!("p{}", line - 2)), "{name}");
    }
}
