# shellcheck shell=sh
# Starts a Slurm cluster of one node, with the users user1 and user2. $SLURM_CONF adds lines to slurm.conf.

# as USER COMMAND...
as() {
    as_user=$1
    shift
    /usr/bin/setpriv --reuid "$as_user" --regid "$as_user" --init-groups env --chdir=/ "$@"
}

node_is() { # STATE
    [ "$(timeout 5 sinfo --noheader --format %T)" = "$1" ]
}

for n in 1 2; do
    echo "user$n:x:200$n:200$n::/:/bin/sh" >>/etc/passwd
    echo "user$n:x:200$n:" >>/etc/group
done
for program in slurmd slurmctld slurmstepd; do
    ln -sf $program-wlm /usr/sbin/$program
done
mkdir -p /etc/slurm /etc/munge /run/munge /var/lib/munge /var/spool/slurmd /var/spool/slurmctld

# Empty, for a scenario to replace.
for hook in prolog epilog; do
    echo '#!/bin/sh' >/etc/slurm/$hook
    chmod +x /etc/slurm/$hook
done
printf 'CgroupPlugin=cgroup/v2\nConstrainCores=yes\n' >/etc/slurm/cgroup.conf
cat >/etc/slurm/slurm.conf <<END
ClusterName=lab
SlurmctldHost=pmulab(127.0.0.1)
SlurmUser=root
StateSaveLocation=/var/spool/slurmctld
SlurmdSpoolDir=/var/spool/slurmd
Prolog=/etc/slurm/prolog
Epilog=/etc/slurm/epilog
MpiDefault=none
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup,task/affinity
JobAcctGatherType=jobacct_gather/cgroup
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0
NodeName=pmulab NodeAddr=127.0.0.1 Sockets=1 CoresPerSocket=$(nproc) ThreadsPerCore=1 RealMemory=800
PartitionName=all Nodes=pmulab Default=YES State=UP
$SLURM_CONF
END

mungekey --create --force
spawn munge -p Type=forking munged --force --syslog
spawn slurmctld slurmctld -D
spawn slurmd -p Delegate=yes -p KillMode=process slurmd -D
wait_until node_is idle
