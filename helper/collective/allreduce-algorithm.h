// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_ALGORITHM_H
#define ALLREDUCE_ALGORITHM_H

#include "allreduce-options.h"

#include "ns3/allreduce-checker.h"
#include "ns3/allreduce-peer-worker.h"
#include "ns3/allreduce-tree.h"
#include "ns3/net-network.h"
#include "ns3/pisa-entries.h"
#include "ns3/pisa-program.h"

#include <memory>
#include <string>
#include <vector>

namespace ns3::innet
{

class PisaSwitch;
class RunRecord;

namespace pisa
{
struct Target;
}

/// All that is settled before switches and workers are made.
struct AllReducePlan
{
    const Network* network = nullptr;       ///< Where the jobs run; null in a cluster's fast mode.
    const Topology* topology = nullptr;     ///< Its nodes and links.
    const Routes* routes = nullptr;         ///< Over those.
    const pisa::Target* target = nullptr;   ///< What its switches are.
    AllReduceOptions options;               ///< What the user asked for.
    AllReduceSettings settings;             ///< Of every job.
    std::vector<std::vector<NodeId>> hosts; ///< By job and rank.
    std::vector<AggregationTree> trees;     ///< By job: shortest paths to a central switch.
    uint32_t switchAddress = 0;             ///< The IPv4 address that every switch answers to.
    std::vector<std::string> notices;       ///< What the user should hear about the options.
    uint32_t stripes = 1; ///< The most links over which a worker spreads the packets to one peer.
    bool onRails = false; ///< Whether the hosts are a GPU cluster's NICs, and each job is a rail.
    Picoseconds hostDelay = 0; ///< Each way, if there is no network to ask.
};

/// What an algorithm asks of the network. The default window and timeout follow from it.
struct AllReduceTraits
{
    uint32_t headerBytes = PEER_HEADER_BYTES; ///< After the transport's headers.
    double packetsPerChunk = 1;               ///< That the busiest worker sends for each chunk.
    uint32_t crossings = 1;                   ///< Of the network, between workers, in a round trip.
    uint32_t passes = 1;                      ///< Through a switch, of a packet with a result.
    uint32_t loops = 0;                       ///< Further passes, once in a round trip.
    double loopedShare = 1;      ///< The most of its values that a packet has in a further pass.
    uint32_t windowsInQueue = 1; ///< Times `slots`: the packets that an answer waits behind.
    uint32_t windowsInJob = 1;   ///< Times `slots`: the chunks that the job has under way.
    uint32_t burstPackets = 0;   ///< That a round trip waits behind, even on idle links.
    uint32_t mostSlots = UINT32_MAX; ///< That its header can number, over all jobs.
    bool allToAll = false;           ///< Whether each worker sends to every other alike.
    bool fixedProgram = false;       ///< Whether its program is the same for any `slots`.
    bool betweenHosts = false;       ///< Whether it needs no more of switches than forwarding.
    bool addsBfloat16 = false; ///< Whether it takes BFLOAT16_PAIR. If not, those go as float32.
    /// Whether floats have a first round for their exponents, as allreduce-quantiser.h needs.
    bool quantises = false;
    FloatTolerance tolerance; ///< The error of its float sums.
};

/// By direction of a link (2i from link i's `a`, 2i + 1 from its `b`): its packets for each chunk.
using AllReduceLoads = std::map<uint32_t, double>;

/// @return The loads of one packet each way on each link of a job's tree.
AllReduceLoads ListTreeLoads(const AllReducePlan& plan, uint32_t job);

/// @return The direction of a link in which @p node sends on its @p port.
uint32_t GetDirection(const Topology& topology, NodeId node, const TopologyPort& port);

/**
 * A way to do AllReduce. One that is registered gets every flag, topology, fault, workload and
 * check. A protocol between hosts needs only CreateWorker; one in the switches gives a program too.
 */
class AllReduceAlgorithm
{
  public:
    virtual ~AllReduceAlgorithm() = default;

    /// Declares flags of its own, bound to what it keeps in @p own, which is empty at first.
    virtual void AddFlags(Flags& /* flags */, std::any& /* own */) const
    {
    }

    /**
     * Checks its own flags, whether or not it is the plan's algorithm; it may throw InputError.
     * @return A notice for each flag that has no effect.
     */
    virtual std::vector<std::string> Review(const AllReducePlan& /* plan */) const
    {
        return {};
    }

    /// @return Its needs; by default, those of a protocol built on PeerWorker.
    virtual AllReduceTraits GetTraits(const AllReducePlan& plan) const;

    /// @return The program of every switch; by default, plain forwarding.
    virtual pisa::Program MakeProgram(const AllReducePlan& plan) const;

    /// @return The entries of one switch.
    virtual pisa::Entries MakeEntries(const AllReducePlan& plan,
                                      const pisa::Program& program,
                                      NodeId node) const;

    /// Gives a switch, which has the program and its entries, whatever else it needs.
    virtual void Equip(const AllReducePlan& /* plan */,
                       NodeId /* node */,
                       PisaSwitch& /* fabric */) const
    {
    }

    /// @return A worker for a job, once the switches are installed. @p plan outlives it.
    virtual Ptr<AllReduceWorker> CreateWorker(const AllReducePlan& plan, uint32_t job) const = 0;

    /// Sets metrics of its own after the run, from the @p workers of all jobs.
    virtual void Report(const std::vector<const AllReduceWorker*>& /* workers */,
                        RunRecord& /* run */) const
    {
    }

    /// On a GPU cluster, sets the options' `chunk` and `pipes` to its best, for where no flag does.
    virtual void TuneForRails(AllReducePlan& /* plan */) const
    {
    }

    /**
     * Gives it a fast mode on a GPU cluster, if its workers keep a packet in flight for each slot.
     * It may throw an InputError that says why that would be wrong for this plan.
     * @return What a job puts on the links; by default nothing, for no fast mode.
     */
    virtual AllReduceLoads ListLoads(const AllReducePlan& /* plan */, uint32_t /* job */) const
    {
        return {};
    }
};

/// Makes a name that --algorithm takes. Call it before the flags are declared.
void RegisterAllReduceAlgorithm(const std::string& name,
                                std::shared_ptr<const AllReduceAlgorithm> algorithm,
                                bool asDefault = false);

/// @return The algorithm of that name. Throws InputError if there is none.
const AllReduceAlgorithm& FindAllReduceAlgorithm(const std::string& name);

/// @return The names of "ring", "ps" and those registered, with the default first.
std::vector<std::string> ListAllReduceAlgorithms();

} // namespace ns3::innet

#endif // ALLREDUCE_ALGORITHM_H
