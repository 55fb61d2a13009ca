#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Runs a command under mpirun on two "hosts": network namespaces with a cable between them, and no
# way out. It prints the bytes that the far one has sent.
#
#   unshare --map-root-user --net --uts two-hosts.sh FOLDER COMMAND ...
set -eu
folder=$1
shift
hostname near
unshare --net --uts sh -c "hostname far && touch '$folder/ready' && exec sleep 600" >/dev/null 2>&1 &
far=$!
trap 'kill $far' EXIT
while [ ! -e "$folder/ready" ]; do
    kill -0 $far
    sleep 0.05
done
ip link add cable type veth peer name cable netns $far
up='ip link set lo up && ip link set cable up && ip address add dev cable'
sh -c "$up 192.0.2.1/24"
nsenter --target $far --net sh -c "$up 192.0.2.2/24"

# In place of ssh.
cat >"$folder/agent" <<END
#!/bin/sh
shift
exec nsenter --target $far --net --uts sh -c "\$*"
END
chmod +x "$folder/agent"
TMPDIR=$folder mpirun.openmpi --allow-run-as-root --host 192.0.2.1,192.0.2.2 --bind-to none \
    --mca plm_rsh_agent "$folder/agent" --mca pml ob1 --mca btl self,tcp \
    --mca mpi_yield_when_idle 1 "$@"
awk '$1 == "cable:" { print $2 }' /proc/net/dev
