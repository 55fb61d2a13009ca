// SPDX-License-Identifier: GPL-2.0-only

#ifndef LAYER_POLICY_H
#define LAYER_POLICY_H

#include "layer-workload.h"

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace ns3::innet
{

/// The first line of a layer file: how the work is split, and in which order it is done.
class LayerPolicy
{
  public:
    /// @return Whether @p line begins with the name of a policy.
    static bool IsPolicy(std::string_view line);

    /// Throws InputError for an unknown policy or option.
    explicit LayerPolicy(std::string_view line = "DATA");

    /**
     * Gives the collectives of a row their groups. Throws InputError for one that has none.
     * @param row As read: TENSOR and DATA stand for operations with no suffix.
     * @param own The row's 13th field, if it has one.
     */
    void AssignGroups(LayerRow& row, bool isFirst, const std::string& own) const;

    /// Gives @p layers, whose one stage has the file's rows, the work that the policy does.
    void Apply(LayerWorkload& layers, const WorkloadOptions& options) const;

  private:
    void ReadOption(const std::string& key, const std::vector<std::string>& values);
    uint32_t Get(const std::string& key) const;
    void ChooseTensorGroups(LayerWorkload& layers, const WorkloadOptions& options) const;
    void ChooseAllGather(LayerWorkload& layers, const WorkloadOptions& options) const;
    void TrimPasses(LayerWorkload& layers) const;
    void AddPipeline(LayerWorkload& layers) const;
    void AddRecomputation(std::vector<LayerRow>& rows) const;

    std::string m_name;                        ///< In upper case.
    std::map<std::string, uint32_t> m_numbers; ///< Its options that are counts, by SimAI's keys.
    std::optional<uint64_t> m_stageBytes;      ///< pp_comm.
    std::set<uint64_t> m_checkpoints;          ///< Rows whose input is kept for the backward pass.
    std::set<uint64_t> m_initiators;           ///< Rows whose input is computed again from there.
};

} // namespace ns3::innet

#endif // LAYER_POLICY_H
