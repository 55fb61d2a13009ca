// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_FLOW_GRAPH_H
#define INNET_PISA_FLOW_GRAPH_H

#include "ns3/pisa-program.h"

namespace ns3::innet::pisa
{

/**
 * Turns the jumps of BMv2's JSON back into nested statements. The branches of a node end at its
 * immediate post-dominator, the first node that all of them reach.
 */
class FlowGraph
{
  public:
    /// @return the statements from a successor of the node being written up to where its ways join
    using BranchMaker = std::function<Block(Id successor)>;
    /// Appends the statements of @p node, with its branches, to @p out.
    using NodeWriter = std::function<void(Id node, const BranchMaker& branch, Block& out)>;

    /**
     * Throws InputError if the graph has a loop.
     * @param successors by node; the number of nodes stands for the end
     * @param where begins each error message
     */
    FlowGraph(const std::vector<std::vector<Id>>& successors, std::string where);

    /// @return the statements from @p start to the end
    Block Structure(Id start, const NodeWriter& write);

  private:
    /// @return the statements from @p node up to, and without, @p stop
    Block Span(Id node, Id stop, const NodeWriter& write, uint32_t depth);

    std::string m_where;    ///< for messages
    std::vector<Id> m_join; ///< by node: its immediate post-dominator
    size_t m_budget;        ///< nodes that may yet be written, since a tangle is copied out
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_FLOW_GRAPH_H
