// SPDX-License-Identifier: GPL-2.0-only

#include "layer-micro-batches.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <tuple>

namespace ns3::innet
{

namespace
{

constexpr std::size_t MAX_OUTER_ROWS = 64; ///< In the head and the tail; AICB writes up to 14.

/// Times may differ, and so may the weight gradient's collective, which the last alone needs.
bool
IsRepeat(const LayerRow& a, const LayerRow& b)
{
    return std::tie(a.forward.bytes, a.input.bytes, a.name) ==
           std::tie(b.forward.bytes, b.input.bytes, b.name);
}

/// With one micro-batch nothing repeats, and only AICB's names tell what runs outside it.
void
FindByNames(LayerStage& stage)
{
    const auto isOuter = [](const LayerRow& row) {
        return StartsWith(row.name, "grad_") || StartsWith(row.name, "moe_grad_") ||
               StartsWith(row.name, "cross_entropy") || StartsWith(row.name, "optimizer") ||
               row.name == "norm" || row.name == "layernorm" || row.name == "embedding_grads";
    };
    const std::vector<LayerRow>& rows = stage.rows;
    const auto first = std::find_if_not(rows.begin(), rows.end(), isOuter);
    if (first != rows.end())
    {
        stage.head = first - rows.begin();
        stage.tail = std::find_if_not(rows.rbegin(), rows.rend(), isOuter) - rows.rbegin();
    }
}

} // namespace

void
FindMicroBatches(LayerStage& stage, uint32_t count)
{
    if (count == 1)
    {
        FindByNames(stage);
        return;
    }
    const std::vector<LayerRow>& rows = stage.rows;
    for (std::size_t length = rows.size() / count;
         length > 0 && rows.size() - length * count <= MAX_OUTER_ROWS;
         --length)
    {
        std::size_t first = 0; // Since the last row that differs from the one a micro-batch on.
        for (std::size_t row = 0; row + length < rows.size() && first <= MAX_OUTER_ROWS; ++row)
        {
            first = IsRepeat(rows[row], rows[row + length]) ? first : row + 1;
            if (row + 1 - first == length * (count - 1))
            {
                stage.head = first;
                stage.tail = rows.size() - first - length * count;
                return;
            }
        }
    }
    throw InputError(Concat("it has ga: ", count, ", but no rows repeat ", count, " times; list ") +
                     "a stage's rows once for each micro-batch, with the same names and sizes");
}

} // namespace ns3::innet
