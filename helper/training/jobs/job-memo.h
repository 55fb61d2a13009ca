// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_MEMO_H
#define JOB_MEMO_H

#include "ns3/collective-communicator.h"
#include "ns3/job-fast-fabric.h"

#include <map>
#include <string>
#include <tuple>

namespace ns3::innet
{

/**
 * Has the algorithms simulate each operation alone, when it is first needed. One that loads its
 * links as an earlier one did its own, as the same operation of another group mostly does, takes
 * that one's time.
 */
class FootprintMemo
{
  public:
    /// @param communicator It must outlive this. @param type Of all elements.
    FootprintMemo(Communicator& communicator, DataType type);

    /**
     * @return A fabric that asks this. The first declares its groups to the communicator, and
     * later ones may have only the same.
     */
    FastFabric MakeFabric(const CongestionCost& congestion = {});

    /// @return How many operations were simulated.
    std::size_t CountSimulated() const;

    /// @return Whether any was by a scheme that does not work in chunks.
    bool HasSchemes() const;

  private:
    using Footprints = std::map<std::pair<CollectiveKind, uint64_t>, OperationFootprint>;

    /// An operation's kind, size and ranks; and how many links have each rate, delay and load.
    using Likeness =
        std::pair<std::string, std::map<std::tuple<uint64_t, Picoseconds, int64_t>, uint32_t>>;

    /// What OperationFootprint has of them.
    struct Times
    {
        Picoseconds duration; ///< Alone.
        Picoseconds spare;    ///< Of the duration.
        Picoseconds latency;  ///< Of what is spare.
        Picoseconds lead;     ///< Of a sender.
    };

    OperationFootprint Measure(const RankGroup& group, const Collective& collective);

    Communicator& m_communicator;                       ///< Has the groups and the algorithms.
    DataType m_type;                                    ///< Of the elements.
    std::deque<Footprints> m_footprints;                ///< By group.
    std::map<Likeness, Times> m_times;                  ///< Of those that were simulated.
    std::map<std::vector<uint32_t>, uint32_t> m_groups; ///< By their GPUs.
    uint32_t m_fabrics = 0;                             ///< That were made.
    bool m_hasSchemes = false;                          ///< See HasSchemes.
};

} // namespace ns3::innet

#endif // JOB_MEMO_H
