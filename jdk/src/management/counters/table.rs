//! The VM's own counters, with the names and meanings that tools know from HotSpot's serial collector.

use std::time::{Duration, Instant};

use bromo_runtime::Runtime;
use bromo_runtime::heap::{Cause, Pools, Survey};
use bromo_runtime::memory::Occupancy;

use super::region::Variability::{Constant, Monotonic, Variable};
use super::region::{Number, Region, Text, Units, ticks};
use crate::config::config;
use crate::natives::lang::lifecycle::Counts;
use crate::natives::lang::properties;

const NO_COLLECTION: &str = "No GC";
const CAUSE_ROOM: usize = 80;

const PROPERTIES: [&str; 12] = [
    "java.class.path",
    "java.home",
    "java.library.path",
    "java.vm.info",
    "java.vm.name",
    "java.vm.specification.name",
    "java.vm.specification.vendor",
    "java.vm.specification.version",
    "java.vm.vendor",
    "java.vm.version",
    "jdk.debug",
    "sun.boot.library.path",
];

pub fn uptime() -> Duration {
    config().start.uptime_at(Instant::now())
}

/// Adds counters whose names begin alike.
pub struct Group<'a> {
    region: &'a Region,
    prefix: String,
}

impl<'a> Group<'a> {
    pub fn new(region: &'a Region, prefix: &str) -> Group<'a> {
        Group { region, prefix: format!("{prefix}.") }
    }

    fn part(&self, name: &str) -> Group<'a> {
        Group::new(self.region, &self.name(name))
    }

    fn name(&self, name: &str) -> String {
        [&self.prefix, name].concat()
    }

    fn constant(&self, name: &str, units: Units, value: impl TryInto<i64>) {
        self.region.number(&self.name(name), Constant, units, value.try_into().unwrap_or(i64::MAX));
    }

    pub fn total(&self, name: &str, units: Units) -> Number {
        self.region.number(&self.name(name), Monotonic, units, 0)
    }

    pub fn gauge(&self, name: &str, units: Units) -> Number {
        self.region.number(&self.name(name), Variable, units, 0)
    }

    fn label(&self, name: &str, value: &str) {
        let value = &value[..value.floor_char_boundary(config().settings.counters.longest_text)];
        self.region.text(&self.name(name), Constant, value.as_bytes(), value.len() + 1);
    }

    pub fn text(&self, name: &str, value: &str, room: usize) -> Text {
        self.region.text(&self.name(name), Variable, value.as_bytes(), room)
    }
}

/// What `jps` shows, and what tells `jconsole` that it can attach.
pub fn describe_process(region: &Region) {
    let (config, properties) = (config(), properties::all());
    let property = |name| properties.iter().rfind(|property| property.0 == name).map_or("", |found| &found.1);
    let (java, sun) = (Group::new(region, "java"), Group::new(region, "sun"));
    sun.label("rt.javaCommand", property("sun.java.command"));
    let (from_file, others) = config.settings.arguments.split_at(config.settings.file_arguments);
    java.label("rt.vmArgs", &others.join(" "));
    java.label("rt.vmFlags", &from_file.join(" "));
    // The first says that tools can attach, and the second that the VM has the services for them.
    sun.label("rt.jvmCapabilities", &format!("{}{:0<63}", u8::from(!config.settings.disable_attach), 1));
    sun.label("rt.internalVersion", &format!("{} ({})", property("java.vm.name"), config.vm_version()));
    sun.constant(
        "rt.createVmBeginTime",
        Units::None,
        config.start.date_at(config.start.instant()).as_millis(),
    );
    sun.constant("os.hrt.frequency", Units::Hertz, ticks(Duration::from_secs(1)));
    java.label("property.java.version", config.home.version());
    for name in PROPERTIES {
        let group = if name.starts_with("sun.") { &sun } else { &java };
        group.label(&format!("property.{name}"), property(name));
    }
}

pub struct Times {
    ticks: Number,
    running: Number,
    safepoints: Number,
    stopping: Number,
    stopped: Number,
    started: [Number; 2],
}

impl Times {
    pub fn new(region: &Region) -> Times {
        let runtime = Group::new(region, "sun.rt");
        Times {
            ticks: Group::new(region, "sun.os").total("hrt.ticks", Units::Ticks),
            running: runtime.total("applicationTime", Units::Ticks),
            safepoints: runtime.total("safepoints", Units::Events),
            stopping: runtime.total("safepointSyncTime", Units::Ticks),
            stopped: runtime.total("safepointTime", Units::Ticks),
            started: ["vmInitDoneTime", "createVmEndTime"].map(|name| runtime.gauge(name, Units::None)),
        }
    }

    pub fn update_clock(&self) {
        self.ticks.raise(ticks(uptime()));
    }

    /// No collection may be under way, whose time would count as the program's.
    pub fn update(&self, runtime: &Runtime) {
        let safepoints = runtime.safepoints();
        self.running.raise(ticks(uptime().saturating_sub(safepoints.time)));
        self.safepoints.raise(safepoints.count);
        self.stopping.raise(ticks(safepoints.stopping));
        self.stopped.raise(ticks(safepoints.time));
    }

    pub fn note_start(&self) {
        for date in self.started {
            date.set(config().start.date_at(Instant::now()).as_millis());
        }
    }
}

pub struct Threads([Number; 4]);

impl Threads {
    pub fn new(region: &Region) -> Threads {
        let group = Group::new(region, "java.threads");
        let [live, daemons, peak] = ["live", "daemon", "livePeak"].map(|name| group.gauge(name, Units::None));
        Threads([live, daemons, peak, group.total("started", Units::Events)])
    }

    pub fn update(&self, Counts { live, daemons, peak, started }: Counts) {
        for (counter, count) in self.0.iter().zip([live, daemons, peak, started as usize]) {
            counter.set(count);
        }
    }
}

/// A part of the memory.
struct Space {
    used: Number,
    capacity: Number,
    max: Number,
}

impl Space {
    /// `first` names the capacity at the start.
    fn new(group: Group, first: &str, capacity: usize) -> Space {
        group.constant(first, Units::Bytes, capacity);
        let [used, capacity, max] =
            ["used", "capacity", "maxCapacity"].map(|name| group.gauge(name, Units::Bytes));
        Space { used, capacity, max }
    }

    fn update(&self, Occupancy { used, capacity, max }: Occupancy) {
        self.max.set(max);
        self.capacity.set(capacity);
        self.used.set(used);
    }
}

pub struct Classes {
    totals: [Number; 5],
    metaspace: Space,
    class_space: Space,
}

impl Classes {
    pub fn new(region: &Region) -> Classes {
        let [java, sun, gc] = ["java.cls", "sun.cls", "sun.gc"].map(|prefix| Group::new(region, prefix));
        // Tools add those of HotSpot's class archive to the others.
        for (classes, bytes) in
            [("sharedLoadedClasses", "sharedLoadedBytes"), ("sharedUnloadedClasses", "sharedUnloadedBytes")]
        {
            java.total(classes, Units::Events);
            sun.total(bytes, Units::Bytes);
        }
        Classes {
            totals: [
                java.total("loadedClasses", Units::Events),
                sun.total("loadedBytes", Units::Bytes),
                java.total("unloadedClasses", Units::Events),
                sun.total("unloadedBytes", Units::Bytes),
                sun.total("time", Units::Ticks),
            ],
            metaspace: Space::new(gc.part("metaspace"), "minCapacity", 0),
            class_space: Space::new(gc.part("compressedclassspace"), "minCapacity", 0),
        }
    }

    pub fn update_totals(&self, runtime: &Runtime) {
        let all = runtime.class_totals();
        let totals = [all.loaded, all.loaded_bytes, all.unloaded, all.unloaded_bytes, ticks(all.time)];
        for (counter, total) in self.totals.iter().zip(totals) {
            counter.raise(total);
        }
    }

    pub fn update(&self, runtime: &Runtime) {
        self.update_totals(runtime);
        let (mut metaspace, class_space) = (runtime.metaspace(), runtime.class_space());
        // With no bound, the maximum is what it has taken or reserved, as on HotSpot.
        if metaspace.max == usize::MAX {
            metaspace.max = metaspace.capacity + class_space.max - class_space.used;
        }
        self.metaspace.update(metaspace);
        self.class_space.update(class_space);
    }
}

struct Collector {
    count: Number,
    time: Number,
    last_start: Number,
    last_end: Number,
}

pub struct Heap {
    /// Eden, the two survivor spaces and the tenured ones.
    spaces: [Space; 4],
    /// The capacity and the maximum of the young generation, and of the old.
    generations: [[Number; 2]; 2],
    collectors: [Collector; 3],
    tenure_age: Number,
    desired_survivors: Number,
    cause: Text,
    last_cause: Text,
}

impl Heap {
    pub fn new(region: &Region, survey: &Survey, [eden, survivors, tenured]: Pools) -> Heap {
        let gc = Group::new(region, "sun.gc");
        let [policy, young, old] = ["policy", "generation.0", "generation.1"].map(|name| gc.part(name));
        policy.label("name", "Copy:MSC");
        policy.constant("collectors", Units::None, 3);
        policy.constant("generations", Units::None, 2);
        policy.constant("maxTenuringThreshold", Units::None, survey.max_tenure_age);
        let generation = |(group, name, spaces): (&Group, &str, usize)| {
            group.label("name", name);
            group.constant("spaces", Units::None, spaces);
            group.constant("minCapacity", Units::Bytes, 0);
            ["capacity", "maxCapacity"].map(|name| group.gauge(name, Units::Bytes))
        };
        let space = |(generation, index, name, pool): (&Group, usize, &str, Occupancy)| {
            let group = generation.part(&format!("space.{index}"));
            group.label("name", name);
            Space::new(group, "initCapacity", pool.capacity)
        };
        let collector = |(part, name): (&str, &str)| {
            let group = gc.part(part);
            group.label("name", name);
            Collector {
                count: group.total("invocations", Units::Events),
                time: group.total("time", Units::Ticks),
                last_start: group.gauge("lastEntryTime", Units::Ticks),
                last_end: group.gauge("lastExitTime", Units::Ticks),
            }
        };
        Heap {
            spaces: [
                (&young, 0, "eden", eden),
                (&young, 1, "s0", survivors),
                (&young, 2, "s1", survivors),
                (&old, 0, "old", tenured),
            ]
            .map(space),
            generations: [(&young, "new", 3), (&old, "old", 1)].map(generation),
            collectors: [("collector.0", "Copy"), ("collector.1", "MSC"), ("collector.2", "Cycle pauses")]
                .map(collector),
            tenure_age: policy.gauge("tenuringThreshold", Units::None),
            desired_survivors: policy.gauge("desiredSurvivorSize", Units::Bytes),
            cause: gc.text("cause", NO_COLLECTION, CAUSE_ROOM),
            last_cause: gc.text("lastCause", NO_COLLECTION, CAUSE_ROOM),
        }
    }

    pub fn note_pause(&self, cause: Cause) {
        self.cause.set(&[cause.name().as_bytes()]);
    }

    pub fn update(&self, survey: &Survey) {
        let [eden, survivors, tenured] = survey.pools;
        let survivor = |index| Occupancy {
            used: if index == survey.survivor_space { survivors.used } else { 0 },
            ..survivors
        };
        for (space, occupancy) in self.spaces.iter().zip([eden, survivor(0), survivor(1), tenured]) {
            space.update(occupancy);
        }
        let young = [eden.capacity + 2 * survivors.capacity, eden.max + 2 * survivors.max];
        let sizes = [young, [tenured.capacity, tenured.max]];
        for (counter, &size) in self.generations.as_flattened().iter().zip(sizes.as_flattened()) {
            counter.set(size);
        }
        self.tenure_age.set(survey.tenure_age);
        self.desired_survivors.set(survey.desired_survivors);
        for (collector, tally) in self.collectors.iter().zip(survey.pauses) {
            let Some([start, end]) = tally.last else { continue };
            collector.last_start.set(ticks(config().start.uptime_at(start)));
            collector.last_end.set(ticks(config().start.uptime_at(end)));
            collector.time.set(ticks(tally.time));
            collector.count.set(tally.count);
        }
        if let Some(cause) = survey.last_cause {
            self.last_cause.set(&[cause.name().as_bytes()]);
            self.cause.set(&[NO_COLLECTION.as_bytes()]);
        }
    }
}
