// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NCCL_BUILDER_H
#define INNET_NCCL_BUILDER_H

#include "nccl-programs.h"

#include <map>

namespace ns3::innet
{

/// Puts a program together, and gives each of its steps and connections its links and costs.
class NcclBuilder
{
  public:
    /// One phase of a lane.
    struct Step
    {
        std::vector<uint32_t> receives{}; ///< Connections.
        std::vector<uint32_t> sends{};    ///< Connections.
        bool reads = false;               ///< The lane's input; with NVLS, that of its whole node.
        bool writes = false;              ///< Likewise its output.
        uint32_t block = 0;               ///< See ChunkPhase.
        bool repeated = false;            ///< Likewise.
        bool staged = false;              ///< Whether it is one of NVLS's copies within a GPU.
    };

    /// @param recipe Must outlast this.
    explicit NcclBuilder(const NcclRecipe& recipe);

    /**
     * @param from The position that sends.
     * @param to The position that receives, through the NIC beside it if it is in another node.
     * @param channel Tells it from other connections between the same NICs.
     * @return A new connection.
     */
    uint32_t Connect(uint32_t from, uint32_t to, uint32_t channel);

    /// Adds @p lane, whose phases are @p steps.
    void AddLane(ChunkLane lane, const std::vector<Step>& steps);

    /**
     * NVSwitches reach only NCCL's own buffers. So with NVLS, this adds the lanes in which a node's
     * GPUs copy their input to those and their output from them, for the steps of one head.
     * @param lane That of the head.
     * @param up Its step that reads, which then waits for the one copy.
     * @param down Its step that writes, which the other copy then follows.
     */
    void AddNvlsCopies(ChunkLane lane, Step& up, Step& down);

    ChunkProgram program; ///< So far.
    uint32_t slots = 8;   ///< Of the connections that are made from now on.

  private:
    /// @return The route of the copy in a step of the member at @p position.
    uint32_t FindCopy(uint32_t position, const Step& step);

    const NcclRecipe& m_recipe;            ///< What is made.
    const NcclCosts::Protocol& m_protocol; ///< Its costs.
    bool m_nvls;                           ///< Whether the NVSwitches read and write.
    bool m_fences;                         ///< Whether a step's cost keeps its lane waiting.
    std::vector<uint32_t> m_nodes;         ///< By position: its index in the layout.
    std::vector<Rank> m_targets;           ///< By connection: where the sender copies to.
    std::map<std::array<uint32_t, 5>, uint32_t> m_copies; ///< The routes of copies so far.
};

} // namespace ns3::innet

#endif // INNET_NCCL_BUILDER_H
