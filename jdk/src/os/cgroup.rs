//! The limits of this process's control groups, in either version. See `cgroups(7)`.

use std::fs;
use std::path::{Path, PathBuf};

const USUAL_PLACE: &str = "/sys/fs/cgroup";

/// For each controller, the folders of this process's group and of those above it, all of which limit it.
#[derive(Default)]
pub struct Cgroups {
    memory: Vec<PathBuf>,
    cpu: Vec<PathBuf>,
}

impl Cgroups {
    /// `root` is the folder that holds `proc` and `sys`.
    pub fn read(root: &Path) -> Cgroups {
        let [groups, mounts] = ["proc/self/cgroup", "proc/self/mountinfo"]
            .map(|name| String::from_utf8_lossy(&fs::read(root.join(name)).unwrap_or_default()).into_owned());
        let folders = |controller| folders(root, &groups, &mounts, controller).unwrap_or_default();
        Cgroups { memory: folders("memory"), cpu: folders("cpu") }
    }

    /// In bytes.
    pub fn memory(&self) -> Option<usize> {
        let limit = |folder: &PathBuf| {
            read(folder, "memory.max").or_else(|| read(folder, "memory.limit_in_bytes"))?.trim().parse().ok()
        };
        // In the first version this tells of the groups above, also of those that a container cannot see.
        let inherited = self.memory.first().and_then(|own| {
            read(own, "memory.limit_in_bytes")?;
            let statistics = read(own, "memory.stat")?;
            statistics.lines().find_map(|line| line.strip_prefix("hierarchical_memory_limit ")?.parse().ok())
        });
        self.memory.iter().filter_map(limit).chain(inherited).min()
    }

    /// The quota of processor time, rounded up.
    pub fn processors(&self) -> Option<u32> {
        let limit = |folder: &PathBuf| {
            let first_version =
                || Some(read(folder, "cpu.cfs_quota_us")? + &read(folder, "cpu.cfs_period_us")?);
            let text = read(folder, "cpu.max").or_else(first_version)?;
            // With no limit, the quota is `max` or -1.
            let mut numbers = text.split_whitespace().map(|word| word.parse::<u64>().ok().filter(|&n| n > 0));
            u32::try_from(numbers.next()??.div_ceil(numbers.next()??)).ok()
        };
        self.cpu.iter().filter_map(limit).min()
    }
}

fn read(folder: &Path, name: &str) -> Option<String> {
    fs::read_to_string(folder.join(name)).ok()
}

/// The characters that `mountinfo` writes in octal.
fn unescape(field: &str) -> String {
    field.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\")
}

fn folders(root: &Path, groups: &str, mounts: &str, controller: &str) -> Option<Vec<PathBuf>> {
    let lists = |list: &str, name| list.split(',').any(|item| item == name);
    let group_of = |name| {
        let mut rows = groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        Some(rows.find(|row| lists(row.0, name))?.1)
    };
    // A controller that is in no hierarchy of the first version is in the unified one, whose list is empty.
    let first_version = group_of(controller);
    let group = Path::new(first_version.or_else(|| group_of(""))?);
    let mounts = mounts.lines().filter_map(|line| {
        let (mount, file_system) = line.split_once(" - ")?;
        let is_wanted = match first_version {
            Some(_) => {
                file_system.starts_with("cgroup ") && lists(file_system.rsplit(' ').next()?, controller)
            }
            None => file_system.starts_with("cgroup2 "),
        };
        let mut fields = mount.split(' ').skip(3).map(unescape);
        if is_wanted { fields.next().zip(fields.next()) } else { None }
    });
    // A container may have its own group mounted under a name that it cannot see, and the host's or others' too.
    let below = |top: &str| group.strip_prefix(top).ok().filter(|below| !below.starts_with(".."));
    let (top, place) =
        mounts.max_by_key(|(top, place)| (below(top).is_some(), place.starts_with(USUAL_PLACE)))?;
    let below = below(&top).unwrap_or(Path::new(""));
    let place = root.join(place.trim_start_matches('/'));
    Some(below.ancestors().map(|group| place.join(group)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(files: &[(&str, &str)]) -> (Option<usize>, Option<u32>) {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
        let cgroups = Cgroups::read(root.path());
        (cgroups.memory(), cgroups.processors())
    }

    #[test]
    fn the_tightest_group_of_the_unified_hierarchy_counts() {
        let files = [
            ("proc/self/cgroup", "0::/pod/box"),
            (
                "proc/self/mountinfo",
                "1 0 0:1 / / rw - ext4 a rw\n2 1 0:2 / /cg rw shared:4 - cgroup2 cgroup2 rw",
            ),
            ("cg/pod/memory.max", "1000"),
            ("cg/pod/cpu.max", "max 100000"),
            ("cg/pod/box/memory.max", "max"),
            ("cg/pod/box/cpu.max", "150000 100000"),
        ];
        assert_eq!(limits(&files), (Some(1000), Some(2)));
    }

    #[test]
    fn a_container_sees_its_own_groups_of_the_first_version() {
        let mounts = "1 0 0:1 / /cg/unified rw - cgroup2 cgroup2 rw\n\
                      2 0 0:2 /docker/a /cg/set rw - cgroup cgroup rw,cpuset\n\
                      3 0 0:3 /docker/a /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n\
                      4 0 0:4 /docker/a /cg/memory rw - cgroup cgroup rw,memory";
        let files = |quota| {
            limits(&[
                ("proc/self/cgroup", "3:cpuset:/x\n2:cpu,cpuacct:/docker/a\n1:memory:/docker/a\n0::/"),
                ("proc/self/mountinfo", mounts),
                ("cg/memory/memory.limit_in_bytes", "2000"),
                ("cg/cpu/cpu.cfs_quota_us", quota),
                ("cg/cpu/cpu.cfs_period_us", "100000"),
            ])
        };
        assert_eq!([files("300000"), files("-1")], [(Some(2000), Some(3)), (Some(2000), None)]);
    }

    #[test]
    fn a_hidden_parent_of_the_first_version_counts() {
        let files = [
            ("proc/self/cgroup", "1:memory:/task/box"),
            ("proc/self/mountinfo", "1 0 0:1 /task/box /cg rw - cgroup cgroup rw,memory"),
            ("cg/memory.limit_in_bytes", "9223372036854771712"),
            ("cg/memory.stat", "cache 0\nhierarchical_memory_limit 3000\nhierarchical_memsw_limit 4000"),
        ];
        assert_eq!(limits(&files), (Some(3000), None));
    }

    #[test]
    fn of_several_mounts_the_one_that_shows_the_own_group_counts() {
        let limit = |mounts: [(&str, &str); 2]| {
            let mounts = mounts
                .map(|(top, place)| format!("1 0 0:1 {top} {place} rw - cgroup2 cgroup2 rw"))
                .join("\n");
            let files = [
                ("proc/self/cgroup", "0::/"),
                ("proc/self/mountinfo", &mounts),
                ("host/memory.max", "1"),
                ("my own/memory.max", "2"),
                ("sys/fs/cgroup/memory.max", "3"),
            ];
            limits(&files).0
        };
        let (host, own, usual) = (("/../..", "/host"), ("/", "/my\\040own"), ("/", "/sys/fs/cgroup"));
        assert_eq!([[host, own], [own, host], [usual, own], [own, usual]].map(limit), [2, 2, 3, 3].map(Some));
    }

    #[test]
    fn without_groups_there_is_no_limit() {
        assert_eq!(limits(&[]), (None, None));
    }
}
