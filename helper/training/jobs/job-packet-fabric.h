// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_PACKET_FABRIC_H
#define JOB_PACKET_FABRIC_H

#include "ns3/collective-communicator.h"
#include "ns3/job-fabric.h"

#include <array>
#include <map>

namespace ns3::innet
{

/// Runs jobs in ns-3's simulator, each rank entering its operations at a Communicator by itself.
class PacketFabric : public JobFabric
{
  public:
    /**
     * @param communicator It must outlive this.
     * @param type Of all elements.
     * @param onStep Called after each step has ended.
     */
    PacketFabric(Communicator& communicator, DataType type, std::function<void()> onStep);

    uint32_t AddGroup(const JobGroup& group) override;
    void EndAt(Picoseconds time, const JobStep& step) override;
    void Join(const JobOperation& operation, uint32_t gpu, const JobStep& step) override;

  private:
    /// An operation that is under way. It serves only the accounts, and no rank waits for it.
    struct Entries
    {
        Picoseconds last = 0; ///< When a rank last entered it.
        uint32_t ended = 0;   ///< Ranks.
    };

    Communicator& m_communicator;   ///< Runs the operations.
    DataType m_type;                ///< Of their elements.
    std::function<void()> m_onStep; ///< Hears of each end.

    std::map<std::array<uint32_t, 3>, Entries> m_entries; ///< By group, iteration and sequence.
};

} // namespace ns3::innet

#endif // JOB_PACKET_FABRIC_H
