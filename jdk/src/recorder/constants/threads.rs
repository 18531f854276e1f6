//! Threads and their groups. A thread itself remembers when it was described, so millions of virtual ones need no table.

use bromo_runtime::{Obj, Thread};

use super::{Constants, fields};
use crate::bind::known::{known, thread, thread_group};
use crate::bind::text;
use crate::natives::lang::{lifecycle, thread_fields, virtual_thread};

known! {
    group = "java/lang/ThreadGroup" {
        fields {
            NAME: Ref = "name",
        }
    }
}

/// A Java thread has its `threadId`. This marks the ids of the others.
const OS_THREAD: u64 = 1 << 55;

impl Constants {
    pub fn thread(&mut self, t: &Thread, object: Obj) -> u64 {
        let id = thread::ID.get(t, object) as u64;
        // A thread that runs its own constructor has no id yet.
        if id != 0 && thread::DESCRIBED_IN.get(t, object) != self.epoch {
            t.scope(|t| self.describe_thread(t, object, id));
            thread::DESCRIBED_IN.set(t, object, self.epoch);
        }
        id
    }

    fn describe_thread(&mut self, t: &Thread, object: Obj, id: u64) {
        let name = thread::NAME.get(t, object).map(|name| text::to_string(t, name));
        let is_virtual = virtual_thread::is_virtual(object) || virtual_thread::is_bound(object);
        let (os_name, os_id, group) = if is_virtual {
            (None, None, self.group(0, "VirtualThreads".into()))
        } else {
            let os_id = lifecycle::control_of(t, object).map(|control| control.os_id());
            (name.as_deref(), os_id, self.group_of(t, object))
        };
        let values = fields![
            "osName": os_name,
            "osThreadId": os_id,
            "javaName": name.as_deref(),
            "javaThreadId": id,
            "group": group,
            "virtual": is_virtual,
        ];
        self.add("java.lang.Thread", id, &values);
    }

    fn group_of(&mut self, t: &Thread, thread: Obj) -> u64 {
        let innermost = thread_fields::group(t, thread);
        let groups = Vec::from_iter(std::iter::successors(innermost, |&it| thread_group::PARENT.get(t, it)));
        groups.into_iter().rev().fold(0, |parent, object| {
            let name = group::NAME.get(t, object).map(|name| text::to_string(t, name));
            self.group(parent, name.unwrap_or_default())
        })
    }

    fn group(&mut self, parent: u64, name: String) -> u64 {
        let key = (parent, name);
        if let Some(&id) = self.of_epoch.groups.get(&key) {
            return id;
        }
        let id = self.add_new("jdk.types.ThreadGroup", &fields!["parent": parent, "name": &*key.1]);
        self.of_epoch.groups.insert(key, id);
        id
    }

    pub(super) fn os_thread(&mut self) -> u64 {
        let os_id = rustix::thread::gettid().as_raw_nonzero().get();
        if let Some(&id) = self.of_epoch.os_threads.get(&os_id) {
            return id;
        }
        let (id, name) = (OS_THREAD | self.new_id(), rustix::thread::name().unwrap_or_default());
        self.add("java.lang.Thread", id, &fields!["osName": name.to_str().ok(), "osThreadId": os_id]);
        self.of_epoch.os_threads.insert(os_id, id);
        id
    }
}
