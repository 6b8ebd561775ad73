//! Finding a module as a bundler would: by its path, by the nearest `tsconfig.json`, or among the workspace's packages.

use std::sync::OnceLock;

use oxc_resolver::{
    ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery, TsconfigOptions, TsconfigReferences,
};

use super::files::Files;
use crate::code::outline::Mention;
use crate::code::paths::{join, name, parent};
use crate::code::reader::Reader;
use crate::code::syntax::Language;
use crate::code::tree::Memo;
use crate::domain::prelude::*;

type Resolver = ResolverGeneric<Files>;

#[derive(Default)]
pub struct Resolvers {
    /// The one that knows of no config.
    plain: OnceLock<(Files, Resolver)>,
    /// By a folder: the path of the config that holds there, and the resolver that goes by it.
    configured: Memo<String, Option<Arc<(String, Resolver)>>>,
}

fn options(config: Option<&str>) -> ResolveOptions {
    let list = |words: &str| words.split(' ').map(str::to_owned).collect::<Vec<_>>();
    // TypeScript names a file by what it is compiled to.
    let sources = [
        (".js", ".ts .tsx .js .jsx .d.ts"),
        (".jsx", ".tsx .jsx"),
        (".mjs", ".mts .mjs"),
        (".cjs", ".cts .cjs"),
    ];
    let tsconfig =
        config.map(|path| TsconfigOptions { config_file: path.into(), references: TsconfigReferences::Auto });
    ResolveOptions {
        tsconfig: tsconfig.map(TsconfigDiscovery::Manual),
        extensions: list(".ts .tsx .mts .cts .js .jsx .mjs .cjs .d.ts .json .vue .svelte"),
        extension_alias: sources
            .into_iter()
            .map(|(built, sources)| (built.to_owned(), list(sources)))
            .collect(),
        condition_names: list("source development import require node"),
        main_fields: list("source module main"),
        modules: Vec::new(),
        builtin_modules: false,
        symlinks: false,
        node_path: false,
        ..ResolveOptions::default()
    }
}

fn plain(reader: &Reader) -> &(Files, Resolver) {
    reader.script.plain.get_or_init(|| {
        let named = |(folder, text): (&str, String)| {
            Some((serde_json::from_str::<Value>(&text).ok()?["name"].as_str()?.to_owned(), folder.to_owned()))
        };
        let packages = Arc::new(reader.manifests("package.json").filter_map(named).collect());
        let files = Files { tree: Arc::clone(&reader.tree), packages };
        (files.clone(), Resolver::new_with_file_system(files, options(None)))
    })
}

fn configured(reader: &Reader, folder: &str) -> Option<Arc<(String, Resolver)>> {
    reader.script.configured.get(folder, || {
        let names = ["tsconfig.json", "jsconfig.json", "tsconfig.base.json"];
        match names.iter().find_map(|name| reader.tree.existing(format!("{folder}/{name}"))) {
            Some(config) => {
                Some(Arc::new((config.clone(), plain(reader).1.clone_with_options(options(Some(&config))))))
            }
            None => configured(reader, reader.tree.upwards(folder).nth(1)?),
        }
    })
}

/// What is wrong with the config that holds for a file.
pub fn fault(reader: &Reader, file: &str, language: Language) -> Option<String> {
    if !matches!(language, Language::TypeScript | Language::Tsx | Language::JavaScript) {
        return None;
    }
    let (config, resolver) = &*configured(reader, parent(file))?;
    let is_config = |error: &ResolveError| {
        use ResolveError::*;
        matches!(error, TsconfigLoadFailed { .. } | TsconfigNotFound(_) | TsconfigCircularExtend(_) | Json(_))
    };
    resolver.resolve(parent(file), &format!("./{}", name(file))).err().filter(is_config)?;
    Some(format!(
        "{} or a file that it names is broken, so its aliases are not known",
        reader.tree.repo_path(config)
    ))
}

pub fn resolve(reader: &Reader, file: &str, mention: &Mention) -> Option<String> {
    let ((files, plain), folder, specifier) = (plain(reader), parent(file), mention.name.as_str());
    let find = |resolver: &Resolver, folder: &str, specifier: &str| {
        Some(join("", &resolver.resolve(folder, specifier).ok()?.path().to_string_lossy()))
    };
    let by_config = || find(&configured(reader, folder)?.1, folder, specifier);
    if specifier.starts_with('.') {
        return find(plain, folder, specifier).or_else(by_config);
    }
    by_config().or_else(|| find(plain, folder, specifier)).or_else(|| {
        let (package, rest) = files.package_of(specifier)?;
        // What it exports is often built, and not there. Then its source is meant, or else the package as a whole.
        let source =
            ["/dist", "/lib", "/build"].iter().find_map(|built| rest.strip_prefix(built)).unwrap_or(rest);
        let tries =
            [specifier.to_owned(), format!(".{rest}"), format!("./src{source}"), "./package.json".to_owned()];
        tries.iter().find_map(|specifier| find(plain, package, specifier))
    })
}
