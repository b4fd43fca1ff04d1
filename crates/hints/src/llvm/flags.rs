//! The arguments of clang for a hinted ThinLTO build.

use memfleet_memprof::Thresholds;

/// Matching needs the frames that the profiled build had: lines, columns and linkage names.
const COMPILE: [&str; 3] = ["-flto=thin", "-gmlt", "-fdebug-info-for-profiling"];
const LINK: [&str; 2] = ["-flto=thin", "-fuse-ld=lld"];

/// Without the first nothing is cloned, without the second all hints are stripped, and without
/// the third none reaches the allocator.
const LINK_OPTIONS: [&str; 3] =
    ["-enable-memprof-context-disambiguation", "-supports-hot-cold-new", "-optimize-hot-cold-new"];

/// LLVM passes 1. tcmalloc takes a hint as cold only below its `min_hot_access_hint`, so 0 is the
/// one value that is cold however that is set.
const COLD_HINT_VALUE: &str = "-cold-new-hint-value=0";

/// It makes the build record sizes, which the repair of the largest contexts depends on.
const REPORT: &str = "-memprof-report-hinted-sizes";

pub fn compile_flags(thresholds: &Thresholds, profile: Option<&str>) -> Vec<String> {
    let mut options = ChangedOptions::new(thresholds);
    options.add("ave-lifetime-cold-threshold", |it| it.ave_lifetime_cold_threshold);
    options.add("lifetime-access-density-cold-threshold", |it| {
        it.lifetime_access_density_cold_threshold
    });
    options.add("use-hot-hints", |it| it.use_hot_hints);
    options.add("min-ave-lifetime-access-density-hot-threshold", |it| {
        it.min_ave_lifetime_access_density_hot_threshold
    });
    options.add("matching-cold-threshold", |it| it.matching_cold_threshold);
    options.add("callsite-cold-threshold", |it| it.callsite_cold_threshold);
    options.add("cloning-cold-threshold", |it| it.cloning_cold_threshold);
    options.add("keep-all-not-cold-contexts", |it| it.keep_all_not_cold_contexts);
    options.add("min-percent-max-cold-size", |it| it.min_percent_max_cold_size);

    let mut flags = COMPILE.map(String::from).to_vec();
    flags.extend(thresholds.new_infallible.then(|| "-fnew-infallible".into()));
    flags.extend(profile.map(|path| format!("-fmemory-profile-use={path}")));
    for option in options.changed.into_iter().chain([REPORT.into()]) {
        flags.extend(["-mllvm".into(), option]);
    }
    flags
}

pub fn link_flags(thresholds: &Thresholds) -> Vec<String> {
    let mut options = ChangedOptions::new(thresholds);
    options.add("cloning-cold-threshold", |it| it.cloning_cold_threshold);
    options.add("top-n-important", |it| it.top_n_important);
    options.add("fixup-important", |it| it.fixup_important);

    let changed = options.changed.iter().map(String::as_str);
    let options = LINK_OPTIONS.into_iter().chain([COLD_HINT_VALUE]).chain(changed).chain([REPORT]);
    let driver = LINK.into_iter().map(String::from);
    driver.chain(options.map(|option| format!("-Wl,-mllvm,{option}"))).collect()
}

/// Collects the `-memprof-*` options that differ from LLVM's defaults.
struct ChangedOptions<'a> {
    thresholds: &'a Thresholds,
    changed: Vec<String>,
}

impl<'a> ChangedOptions<'a> {
    fn new(thresholds: &'a Thresholds) -> Self {
        Self { thresholds, changed: vec![] }
    }

    fn add<T: PartialEq + std::fmt::Display>(&mut self, name: &str, read: fn(&Thresholds) -> T) {
        let value = read(self.thresholds);
        if value != read(&Thresholds::default()) {
            self.changed.push(format!("-memprof-{name}={value}"));
        }
    }
}
