//! Thread groups. Their fields are read without their locks, which a suspended thread may hold.

use std::iter::successors;

use bromo_runtime::{Obj, Thread};

use super::info::give_name;
use crate::bind::env::JObject;
use crate::bind::known::{Field, Ref, known, reference, thread_group};
use crate::config::Release;
use crate::jvmti::environment::Environment;
use crate::jvmti::pointers::{Out, Reference, give_list};
use crate::jvmti::{Error, Outcome, in_vm};
use crate::natives::lang::{lifecycle, thread_fields};

known! {
    group = "java/lang/ThreadGroup" {
        fields {
            NAME: Ref = "name",
            MAX_PRIORITY: i32 = "maxPriority",
            DAEMON: bool = "daemon",
            CHILDREN: Ref = "groups",
            CHILD_COUNT: i32 = "ngroups",
            /// From JDK 21 on, a group does not keep alive the children that the program has made.
            WEAK_CHILDREN: Ref = "weaks",
            WEAK_CHILD_COUNT: i32 = "nweaks",
        }
    }
}

/// A `jvmtiThreadGroupInfo`.
#[repr(C)]
pub struct GroupInfo {
    parent: JObject,
    name: *mut u8,
    max_priority: i32,
    is_daemon: bool,
}

fn group_of<'t>(t: &'t Thread, reference: &Reference) -> Outcome<Obj<'t>> {
    let class = thread_group::CLASS.get(t)?;
    reference.get(t).filter(|object| object.is_instance_of(class)).ok_or(Error::INVALID_THREAD_GROUP)
}

pub extern "C" fn top(_: &Environment, count: Out<i32>, list: Out<*mut JObject>) -> Outcome {
    in_vm(|t, results| {
        let root =
            successors(Some(lifecycle::main_group(t)), |&group| thread_group::PARENT.get(t, group)).last();
        give_list(&[results.add(root)], count, list)
    })
}

pub extern "C" fn describe(_: &Environment, group: Reference, result: Out<GroupInfo>) -> Outcome {
    in_vm(|t, results| {
        let group = group_of(t, &group)?;
        result.check()?;
        result.set(GroupInfo {
            parent: results.add(thread_group::PARENT.get(t, group)),
            name: group::NAME.get(t, group).map_or(Ok(std::ptr::null_mut()), |name| give_name(t, name))?,
            max_priority: group::MAX_PRIORITY.get(t, group),
            is_daemon: group::DAEMON.get(t, group),
        })
    })
}

fn listed<'t>(t: &'t Thread, group: Obj, array: &Field<Ref>, count: &Field<i32>) -> Vec<Obj<'t>> {
    let Some(array) = array.get(t, group) else { return Vec::new() };
    let count = usize::try_from(count.get(t, group)).unwrap_or(0).min(array.length());
    (0..count).filter_map(|index| array.ref_element(t, index)).collect()
}

fn subgroups<'t>(t: &'t Thread, group: Obj) -> Vec<Obj<'t>> {
    let mut children = listed(t, group, &group::CHILDREN, &group::CHILD_COUNT);
    if Release::current() > Release::Jdk17 {
        let weak = listed(t, group, &group::WEAK_CHILDREN, &group::WEAK_CHILD_COUNT);
        children
            .extend(weak.into_iter().filter_map(|weak| weak.get_weak_ref(t, reference::REFERENT.offset(t))));
    }
    children
}

pub extern "C" fn children(
    _: &Environment,
    group: Reference,
    thread_count: Out<i32>,
    threads: Out<*mut JObject>,
    group_count: Out<i32>,
    groups: Out<*mut JObject>,
) -> Outcome {
    in_vm(|t, results| {
        let group = group_of(t, &group)?;
        thread_count.check().and(threads.check()).and(group_count.check()).and(groups.check())?;
        let mut members = lifecycle::program_threads(t);
        members.retain(|&thread| t.scope(|t| thread_fields::group(t, thread) == Some(group)));
        give_list(&results.add_all(members), thread_count, threads)?;
        give_list(&results.add_all(subgroups(t, group)), group_count, groups)
    })
}
