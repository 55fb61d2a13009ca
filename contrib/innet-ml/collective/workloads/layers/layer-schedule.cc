// SPDX-License-Identifier: GPL-2.0-only

#include "layer-schedule.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <tuple>

namespace ns3::innet
{

namespace
{

/// Goes through a stage's work in the order in which a rank does it.
class StageScheduler
{
  public:
    StageScheduler(const LayerWorkload& layers,
                   const LayerLayout& layout,
                   uint32_t stage,
                   uint64_t bucketBytes,
                   NameTable& names)
        : m_layers(layers),
          m_layout(layout),
          m_stage(stage),
          m_rows(layers.stages[stage % layers.stages.size()].rows),
          m_head(layers.stages[stage % layers.stages.size()].head),
          m_tail(m_rows.size() - layers.stages[stage % layers.stages.size()].tail),
          m_bucketBytes(bucketBytes),
          m_names(names)
    {
    }

    StageGraph Run()
    {
        Forward(0, m_head);
        RunPipeline();
        Forward(m_tail, m_rows.size());
        Backward(m_tail, m_rows.size());
        Backward(0, m_head);
        SendBucket();
        EndComputation();
        m_result.graph = m_writer.Take();
        return std::move(m_result);
    }

  private:
    using Nodes = std::vector<uint32_t>;

    /// Gradients that have not gone out yet.
    struct Bucket
    {
        LayerPass pass{};
        Picoseconds update = 0;
        const LayerRow* row = nullptr; ///< The last.
        Nodes after{};
    };

    /**
     * 1F1B as Megatron-LM has it: a stage runs as many forward passes as there are stages after
     * it, then a forward and a backward pass in turn, then the backward passes that are left. In
     * the middle part a send and the receive from the same peer are posted together, or
     * neighbours would wait for each other.
     */
    void RunPipeline()
    {
        const uint32_t count = m_layers.microBatches;
        const std::size_t rows = (m_tail - m_head) / count;
        const bool trains = m_layers.order != LayerOrder::FORWARD_ONLY;
        const uint32_t early = trains ? std::min(m_layers.stageCount - 1 - m_stage, count) : count;
        const auto forward = [&](uint32_t batch) {
            Forward(m_head + batch * rows, m_head + (batch + 1) * rows);
        };
        const auto backward = [&](uint32_t batch) {
            Backward(m_head + batch * rows, m_head + (batch + 1) * rows);
        };
        for (uint32_t batch = 0; batch < early; ++batch)
        {
            Exchange(-1, {}, batch);
            forward(batch);
            Exchange(1, batch, {});
        }
        if (early < count)
        {
            Exchange(-1, {}, early);
        }
        for (uint32_t batch = early; batch < count; ++batch)
        {
            forward(batch);
            Exchange(1, batch, batch - early);
            backward(batch - early);
            Exchange(-1,
                     batch - early,
                     batch + 1 < count ? std::optional(batch + 1) : std::nullopt);
        }
        for (uint32_t batch = count - early; trains && batch < count; ++batch)
        {
            Exchange(1, {}, batch);
            backward(batch);
            Exchange(-1, batch, {});
        }
    }

    /// Sends and receives those micro-batches, to and from the stage in that @p direction.
    void Exchange(int32_t direction, std::optional<uint32_t> sent, std::optional<uint32_t> received)
    {
        if (m_stage == (direction < 0 ? 0 : m_layers.stageCount - 1))
        {
            return;
        }
        EndComputation();
        Nodes transfers;
        for (const auto& [kind, batch] :
             {std::pair(NodeKind::SEND, sent), std::pair(NodeKind::RECEIVE, received)})
        {
            if (batch)
            {
                const bool onward = (kind == NodeKind::SEND) == (direction > 0);
                WorkloadNode node = {kind};
                node.name = m_names.Add(
                    Concat(onward ? "activations" : "gradients", " of micro-batch ", *batch));
                node.peer = direction * static_cast<int32_t>(m_layout.GetStageRanks());
                node.bytes = m_layers.stageBytes;
                transfers.push_back(m_writer.Add(node, m_after));
            }
        }
        m_after = transfers;
    }

    void Forward(std::size_t first, std::size_t end, const char* phase = "forward")
    {
        Nodes embedding;
        for (std::size_t index = first; index < end; ++index)
        {
            const LayerRow& row = m_rows[index];
            Compute(phase, row, row.forward.time);
            if (index == 0 && m_layers.lastBottom)
            {
                embedding = StartBeside(phase, row, row.forward);
            }
            else
            {
                Communicate(phase, row, row.forward);
            }
            if (index == m_layers.lastBottom)
            {
                Await(embedding);
            }
        }
    }

    void Backward(std::size_t first, std::size_t end)
    {
        for (std::size_t index = end;
             m_layers.order != LayerOrder::FORWARD_ONLY && index-- > first;)
        {
            const LayerRow& row = m_rows[index];
            Forward(index - row.recomputed, index, "forward again");
            if (m_layers.order == LayerOrder::WEIGHT_FIRST)
            {
                ComputeWeightGradient(row);
                Compute("backward", row, row.input.time);
                if (m_layers.lastBottom && index == *m_layers.lastBottom + 1)
                {
                    StartBeside("input gradient", m_rows[0], m_rows[0].input);
                }
                continue;
            }
            Compute("backward", row, row.input.time);
            Nodes input;
            if (m_layers.order == LayerOrder::INPUT_BLOCKS)
            {
                Communicate("input gradient", row, row.input);
            }
            else
            {
                input = StartBeside("input gradient", row, row.input);
            }
            ComputeWeightGradient(row);
            Await(input);
        }
    }

    void ComputeWeightGradient(const LayerRow& row)
    {
        Compute("backward", row, row.weight.time);
        if (!Moves(row.weight))
        {
            return;
        }
        if (row.weight.kind != m_bucket.pass.kind || row.weight.group != m_bucket.pass.group)
        {
            SendBucket();
        }
        EndComputation();
        LayerPass pass = row.weight;
        pass.bytes += m_bucket.pass.bytes;
        m_bucket = {pass, m_bucket.update + row.update, &row, m_after};
        if (pass.bytes >= m_bucketBytes)
        {
            SendBucket();
        }
    }

    /// Buckets go one at a time, whatever their groups.
    void SendBucket()
    {
        if (m_bucket.row != nullptr)
        {
            m_lastBucket.insert(m_lastBucket.end(), m_bucket.after.begin(), m_bucket.after.end());
            m_lastBucket = {
                AddCollective("weight gradient", *m_bucket.row, m_bucket.pass, m_lastBucket)};
            AddUpdate(m_lastBucket[0], m_bucket.update);
            m_bucket = {};
        }
    }

    /// Runs the collective of @p pass, and waits for it.
    void Communicate(const char* phase, const LayerRow& row, const LayerPass& pass)
    {
        if (Moves(pass))
        {
            EndComputation();
            m_after = {AddCollective(phase, row, pass, m_after)};
            m_time = row.update;
        }
    }

    /// Starts the collective of @p pass. @return What to await for its result.
    Nodes StartBeside(const char* phase, const LayerRow& row, const LayerPass& pass)
    {
        if (!Moves(pass))
        {
            return {};
        }
        EndComputation();
        return {AddUpdate(AddCollective(phase, row, pass, m_after), row.update)};
    }

    void Await(const Nodes& nodes)
    {
        if (!nodes.empty())
        {
            EndComputation();
            m_after.insert(m_after.end(), nodes.begin(), nodes.end());
        }
    }

    /// @return Whether @p pass has a collective with other ranks. Counts the bytes of one without.
    bool Moves(const LayerPass& pass)
    {
        const bool alone = m_layout.GetShape(pass.group).size == 1;
        m_result.aloneBytes += alone ? pass.bytes : 0;
        return !alone && pass.bytes > 0;
    }

    uint32_t AddCollective(const char* phase,
                           const LayerRow& row,
                           const LayerPass& pass,
                           const Nodes& after)
    {
        const GroupShape shape = m_layout.GetShape(pass.group);
        std::vector<GroupShape>& shapes = m_result.shapes;
        const auto same = std::find_if(shapes.begin(), shapes.end(), [&](const GroupShape& s) {
            return std::tie(s.kind, s.size, s.stride) ==
                   std::tie(shape.kind, shape.size, shape.stride);
        });
        WorkloadNode node = {NodeKind::COLLECTIVE};
        node.collective = pass.kind;
        node.name = m_names.Add(Concat(phase, " ", row.name));
        node.group = static_cast<uint32_t>(same - shapes.begin());
        const bool shards = pass.kind == CollectiveKind::ALL_GATHER && m_layers.gathersShards;
        node.bytes = pass.bytes * (shards ? shape.size : 1);
        if (same == shapes.end())
        {
            shapes.push_back(shape);
        }
        return m_writer.Add(node, after);
    }

    /// @return The node with which the update ends.
    uint32_t AddUpdate(uint32_t collective, Picoseconds time)
    {
        WorkloadNode node = {NodeKind::COMPUTE, ComputeUnit::NONE};
        node.name = m_names.Add("update");
        node.duration = time;
        return time == 0 ? collective : m_writer.Add(node, {collective});
    }

    /// Computations of one phase with nothing between them make one node.
    void Compute(std::string_view phase, const LayerRow& row, Picoseconds time)
    {
        if (time == 0)
        {
            return;
        }
        if (m_first != nullptr && phase != m_phase)
        {
            EndComputation();
        }
        m_phase = phase;
        m_first = m_first != nullptr ? m_first : &row;
        m_last = &row;
        m_time += time;
    }

    void EndComputation()
    {
        if (m_time > 0)
        {
            std::string name = m_first != nullptr ? Concat(m_phase, " ", m_first->name) : "update";
            if (m_first != nullptr && m_last->name != m_first->name)
            {
                name += " to " + m_last->name;
            }
            WorkloadNode node;
            node.name = m_names.Add(name);
            node.duration = std::exchange(m_time, 0);
            m_after = {m_writer.Add(node, m_after)};
            m_first = nullptr;
        }
    }

    const LayerWorkload& m_layers;
    const LayerLayout& m_layout;
    uint32_t m_stage;
    const std::vector<LayerRow>& m_rows;
    std::size_t m_head; ///< The first row of the first micro-batch.
    std::size_t m_tail; ///< The first row after the last.
    uint64_t m_bucketBytes;
    NameTable& m_names;

    GraphWriter m_writer;
    StageGraph m_result;
    Nodes m_after;                     ///< What the rank waits for before it goes on.
    Picoseconds m_time = 0;            ///< Of the computation that has no node yet.
    std::string_view m_phase;          ///< Of that computation.
    const LayerRow* m_first = nullptr; ///< Its first row.
    const LayerRow* m_last = nullptr;  ///< Its last row.
    Bucket m_bucket;
    Nodes m_lastBucket;
};

} // namespace

StageGraph
ScheduleStage(const LayerWorkload& layers,
              const LayerLayout& layout,
              uint32_t stage,
              uint64_t bucketBytes,
              NameTable& names)
{
    return StageScheduler(layers, layout, stage, bucketBytes, names).Run();
}

} // namespace ns3::innet
