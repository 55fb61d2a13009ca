// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_CLI_COMMANDS_H
#define INNET_PISA_CLI_COMMANDS_H

#include "ns3/pisa-program.h"

#include <map>

namespace ns3::innet::pisa
{

/// Turns the commands of BMv2's simple_switch_CLI, and ours in their manner for what a Tofino has,
/// into Entries. Handles are numbered as BMv2 does.
class CliCommands
{
  public:
    /// @param program what the commands are for; it must outlive this object
    explicit CliCommands(const Program& program);

    /// Takes one command. One that only prints is passed over; any other that is not known throws.
    void Run(const std::vector<std::string>& words, const std::string& origin);
    /// @return what the commands since the last call have added, and all groups and sessions
    Entries TakeEntries();

  private:
    /// @name One for each command, or family of them
    /// @{
    void AddEntry();
    void SetDefault();
    void ClearTable();
    void CreateMember();
    void CreateGroup();
    void AddMemberToGroup();
    void SetTimeout();
    void WriteRegister();
    void SetRegisterParam();
    void ResetRegister();
    void SetMeterRates();
    void AddToValueSet();
    /// @}

    /// @name Those for ports, queues and copies: pisa-cli-traffic.cc
    /// @{
    void CreateMulticastGroup();
    void CreateNode();
    void SetLag();
    void AssociateNode();
    void SetExclusion();
    void AddMirror();
    void LimitQueue();
    void SetQueuePriority();
    void MapPort();
    void LoopPorts();
    void SetCpuPort();

    /// @}

    /// A multicast node, whose link aggregation groups may get their members later.
    struct Node
    {
        MulticastNode node;         ///< without those
        std::vector<uint32_t> lags; ///< their ids
    };

    /// Nodes in a multicast group of a TNA program, of which a packet takes one.
    struct Association
    {
        uint32_t group;                      ///< its id
        std::vector<uint32_t> nodes;         ///< handles
        std::optional<uint32_t> exclusionId; ///< see MulticastBranch
    };

    /// @return all multicast groups so far
    std::vector<MulticastGroup> MakeMulticastGroups() const;
    /// Throws unless the program is for TNA or T2NA, which alone has @p what.
    void RequireTofino(const std::string& what) const;
    /// Takes the word NAME=VALUE of a TNA command away. @return the value, if the word was there
    std::optional<std::string> TakeOption(const std::string& name);
    /// Likewise for a number of at most @p most.
    std::optional<uint32_t> TakeOption(const std::string& name, uint32_t most);
    /// @return the next words, up to a |, as ports in ascending order
    std::vector<uint32_t> NextPorts();
    /// @return the next word, which is to be @p what
    const std::string& Next(const std::string& what);
    /// @return the next word as a number of at most @p most
    uint32_t NextNumber(const std::string& what, uint32_t most);
    /// @return the one of @p objects that the next word names
    template <typename T>
    const T& NextName(const std::vector<T>& objects, const std::string& noun);
    /// @return the action profile that the next word names, itself or by its table
    Id NextProfile();
    /// @return the action of @p table that the next word names
    const Action& NextAction(const Table& table);
    /// @return the next words as the arguments of @p action
    std::vector<Value> NextArguments(const Action& action);
    /// Reads a member's or a group's handle, whichever the command takes, into @p entry.
    void NextHandle(TableEntry& entry);

    const Program& m_program;                         ///< what names refer to
    Entries m_entries;                                ///< the result so far
    std::vector<std::string> m_words;                 ///< of the present command
    size_t m_next = 0;                                ///< its next word
    std::string m_origin;                             ///< where it stands
    std::vector<uint32_t> m_memberCounts;             ///< by action profile
    std::vector<std::vector<ProfileGroup>> m_groups;  ///< by action profile and handle
    std::vector<Node> m_nodes;                        ///< multicast nodes, by handle
    std::vector<Association> m_associations;          ///< in the order made
    std::map<uint32_t, std::vector<uint32_t>> m_lags; ///< their ports, by id
    std::map<uint32_t, MulticastGroup> m_multicast;   ///< by id
    std::map<uint32_t, MirrorSession> m_mirrors;      ///< by id
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_CLI_COMMANDS_H
