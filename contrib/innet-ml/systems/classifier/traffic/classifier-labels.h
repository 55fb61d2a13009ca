// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_LABELS_H
#define INNET_CLASSIFIER_LABELS_H

#include "classifier-features.h"

#include <map>
#include <unordered_map>

namespace ns3::innet
{
class CsvReader;
} // namespace ns3::innet

namespace ns3::innet::classifier
{

/// The true classes of a capture's flows or packets, from a table.
class Labels
{
  public:
    static constexpr int16_t NONE = -1; ///< No label

    /**
     * Reads a row for each flow, with its five-tuple, or else a row for each packet.
     * @param column the one with the labels; if empty, it is found by its name
     * @param fallback the label of what the file leaves out or empty; if empty, none
     */
    Labels(const std::string& path, const std::string& column, const std::string& fallback);

    /// @return the label of packet @p number, from 1, of @p flow: an index into GetNames(), or NONE
    int16_t Find(const FlowKey& flow, uint64_t number);

    /// Refuses labels of packets unless they suit a capture of @p count.
    void RequirePackets(uint64_t count) const;

    /// Refuses labels of which Find() has met none.
    void RequireMatch() const;

    const std::vector<std::string>& GetNames() const;   ///< @return the different labels
    const std::vector<size_t>& GetLines() const;        ///< @return the first line with each
    const std::vector<std::string>& GetNotices() const; ///< @return what the user should hear

  private:
    /// @return the index of the label in @p column of the current row
    int16_t ReadLabel(const CsvReader& csv, size_t column);

    /// @return the index of @p name, which stands on @p line
    int16_t Intern(const std::string& name, size_t line);

    /// Reads the rows, whose five-tuples are in the columns @p tuple: five, with UDP's ports seven,
    /// or one.
    void ReadFlows(CsvReader& csv, const std::vector<size_t>& tuple, size_t label);

    /// Reads the rows, which are in the packets' order unless they have a @p number.
    void ReadPackets(CsvReader& csv, std::optional<size_t> number, size_t label);

    std::string m_path;                                          ///< For messages
    int16_t m_fallback = NONE;                                   ///< Of what the file leaves out
    std::vector<std::string> m_names;                            ///< In the order met
    std::vector<size_t> m_lines;                                 ///< One for each
    std::map<std::string, int16_t> m_indices;                    ///< Into m_names
    std::unordered_map<FlowKey, int16_t, FlowKey::Hash> m_flows; ///< NONE where rows disagree
    std::vector<int16_t> m_packets;                              ///< By number, less 1
    bool m_isNumbered = false;                                   ///< Whether rows name packets
    bool m_isZeek = false;                                       ///< Whether it is a log of Zeek's
    bool m_hasMatched = false;                                   ///< Whether Find() has met one
    std::optional<FlowKey> m_firstListed;                        ///< For messages
    std::optional<FlowKey> m_firstSought;                        ///< Likewise
    std::vector<std::string> m_notices;                          ///< For the user
};

} // namespace ns3::innet::classifier

#endif // INNET_CLASSIFIER_LABELS_H
