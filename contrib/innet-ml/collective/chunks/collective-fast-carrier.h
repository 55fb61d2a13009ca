// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_COLLECTIVE_FAST_CARRIER_H
#define INNET_COLLECTIVE_FAST_CARRIER_H

#include "chunk-program.h"

#include "ns3/collective-carrier.h"

#include <deque>
#include <map>

namespace ns3::innet
{

/**
 * Carries messages with no packets, on the simulator's clock: each is a flow over the links that
 * its packets would take, and all flows share the links fairly, whichever operation or job they
 * belong to. Links lose nothing.
 */
class FastCarrier : public CollectiveCarrier, private FluidLinks::Listener
{
  public:
    /// @param cluster Must outlive this. @param timing What packets would add.
    explicit FastCarrier(const GpuCluster& cluster, const FabricTiming& timing = {});

    void Send(CollectiveMessage message, std::function<void()> onSent) override;

    /**
     * Starts a flow now.
     * @param loads Over DirectedLinks; one that is named twice carries both loads.
     * @param bytes How many.
     * @param limit The most bytes a second that it can take, or FluidLinks::UNLIMITED.
     * @param latency From its last byte's leaving to the call of @p done.
     * @param done Called in a later event.
     */
    void AddFlow(const std::vector<LinkLoad>& loads,
                 double bytes,
                 double limit,
                 Picoseconds latency,
                 std::function<void()> done);

    /// Runs an operation as a steady flow for each strand. It takes as long as @p estimate says,
    /// or longer if other flows hold a strand up. @p done is called in a later event.
    void AddSteady(const CollectiveEstimate& estimate, const std::function<void()>& done);

    /// Calls @p action, which may start timers and flows on GetLinks() at the simulator's time.
    /// After KeepNodesApart, they must stay within the node of @p rank.
    void Act(Rank rank, const std::function<void()>& action);

    /// For a carrier of only what stays within nodes: gives each node its own clock, so that not
    /// even a rounding in one depends on the others, which may be in another process.
    void KeepNodesApart();

    FluidLinks& GetLinks();                ///< @return Its links, numbered as DirectedLinks.
    const FabricTiming& GetTiming() const; ///< @return As given.

  private:
    /// A flow or a timer, and what follows it.
    struct Errand
    {
        ChunkRoute route;           ///< Of a flow.
        std::function<void()> next; ///< What follows.
    };

    /// A message that waits for its connection, or is leaving.
    struct Letter
    {
        CollectiveMessage message;    ///< What is sent.
        std::function<void()> onSent; ///< See Send.
    };

    using Key = std::array<uint64_t, 4>; ///< Of a connection, or of a sum in an NVSwitch.

    void Notify(uint32_t what) override;
    uint32_t Keep(Errand errand);                                 ///< @return Its index.
    void After(double seconds, std::function<void()> next);       ///< Sets a timer.
    void SendNext(const Key& connection);                         ///< Starts its first letter.
    void Deliver(CollectiveMessage message);                      ///< Once its addends have come.
    void Wake(Rank rank, double time);                            ///< The simulator's event.
    ChunkRoute FindRoute(const CollectiveMessage& message) const; ///< @return All its links.

    const GpuCluster& m_cluster;                         ///< Where.
    FabricTiming m_timing;                               ///< What packets would add.
    FluidLinks m_links;                                  ///< All of the cluster's.
    std::deque<Errand> m_errands;                        ///< Those in m_spare are unused.
    std::vector<uint32_t> m_spare;                       ///< Of m_errands.
    std::map<Key, std::deque<Letter>> m_letters;         ///< By connection.
    std::map<Key, std::pair<uint32_t, Elements>> m_sums; ///< How many addends came, and their sum.
    std::vector<double> m_wakes{FluidLinks::UNLIMITED};  ///< By clock: the next call of Wake.
    std::vector<Rank> m_linkOwners; ///< By link, after KeepNodesApart: a rank of its node.
    bool m_acting = false;          ///< Within Act.
};

} // namespace ns3::innet

#endif // INNET_COLLECTIVE_FAST_CARRIER_H
