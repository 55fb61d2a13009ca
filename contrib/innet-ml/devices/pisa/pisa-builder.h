// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_BUILDER_H
#define INNET_PISA_BUILDER_H

/**
 * @file
 * Writes a switch program in C++. Objects are declared on a ProgramBuilder, which returns handles;
 * statements are values, listed in braces or collected in a Block.
 *
 * @code
 * using namespace ns3::innet::pisa;
 * ProgramBuilder p("counting_bridge");
 * auto ethernet = p.AddHeader("ethernet", {{"dst", 48}, {"src", 48}, {"type", 16}});
 * auto seen = p.AddMetadata("seen", 32);
 * p.AddState("start").Extract(ethernet);
 *
 * auto forward = p.AddAction("forward", {{"port", 9}});
 * forward.Body({Assign(Standard(EGRESS_SPEC), forward["port"])});
 * auto drop = p.AddAction("drop").Body({Drop()});
 * auto hosts = p.AddTable("hosts", {Exact(ethernet["dst"])}, {forward, drop}).Default(drop);
 *
 * auto packets = p.AddRegister("packets", 32, 512);
 * auto count = packets.AddAction("count", {Assign(packets.Cell(), packets.Cell() + 1),
 *                                          Output(packets.Cell())});
 * p.Ingress({Execute(count, Standard(INGRESS_PORT), {seen}),
 *            If(seen % 100 == 0, {Drop()}, {Apply(hosts)})});
 * Program program = p.Build();
 * @endcode
 *
 * A mistake throws InputError, with the C++ file and line where the builder can know them.
 */

#include "pisa-expressions.h"
#include "pisa-program.h"

#include <memory>

namespace ns3::innet::pisa
{

/// @return as a default argument, the caller's file (without its folder) and line
SourceLocation Here(const char* file = __builtin_FILE(), uint32_t line = __builtin_LINE());

/// What a ProgramBuilder and its handles share.
struct Draft;

/// An object of a program being built.
struct Handle
{
    std::shared_ptr<Draft> draft; ///< the program
    Id id = NONE;                 ///< the object's index in it
};

/// A header.
struct HeaderRef : Handle
{
    /// @return the field called @p name
    Expr operator[](const std::string& name) const;
    /// @return whether the packet has this header
    Expr IsValid() const;
    /// @return all fields in wire order, but for the one called @p except
    std::vector<Expr> Fields(const std::string& except = "") const;
};

/// A header stack.
struct StackRef : Handle
{
    /// @return element @p index
    HeaderRef operator[](uint32_t index) const;
    /// @return in the parser, @p field of the element extracted last
    Expr Last(const std::string& field) const;
};

/// A parser state. It accepts unless told otherwise. States are named, so a later one can be next.
struct StateRef : Handle
{
    /// Extracts @p header.
    StateRef Extract(const HeaderRef& header, SourceLocation at = Here()) const;
    /// Extracts @p header with @p varbitBits bits in its varbit field.
    StateRef Extract(const HeaderRef& header,
                     const Term& varbitBits,
                     SourceLocation at = Here()) const;
    /// Extracts the next element of @p stack.
    StateRef Extract(const StackRef& stack, SourceLocation at = Here()) const;
    /// Runs @p statements: assignments, SetValid(), Advance(), Verify().
    StateRef Do(const Block& statements) const;
    /// Sets the keys that When() compares.
    StateRef Select(std::vector<Expr> keys) const;
    /// Goes to @p next, a state, "accept" or "reject", if each key matches by value, prefix or
    /// mask.
    StateRef When(const std::vector<Match>& matches, const std::string& next) const;
    /// Goes to state @p next if no When() matches.
    StateRef Otherwise(const std::string& next) const;
};

/// An action.
struct ActionRef : Handle
{
    /// @return the parameter called @p name
    Expr operator[](const std::string& name) const;
    /// Appends @p statements to the action.
    ActionRef Body(const Block& statements) const;
};

/// A table.
struct TableRef : Handle
{
    /// Runs @p action with @p args on a miss.
    TableRef Default(const ActionRef& action, std::vector<Value> args = {}) const;
    /// Adds an entry that is part of the program. Where entries overlap, the earlier wins.
    TableRef ConstEntry(std::vector<Match> keys,
                        const ActionRef& action,
                        std::vector<Value> args = {}) const;
    /// Makes entries name members of a new action profile; with @p inputs, groups of a selector.
    TableRef Profile(const std::string& name,
                     uint32_t size,
                     std::vector<Expr> inputs = {},
                     HashAlgorithm algorithm = HashAlgorithm::CRC16) const;
    /// Counts the hits of each entry in a new direct counter.
    TableRef DirectCounter(const std::string& name) const;
    /// Keeps the time of each entry's last hit, for a controller.
    TableRef IdleTimeout() const;
    /// @return the handle of the entry that was hit: the index of TNA's direct arrays
    Expr Entry() const;
};

/// A register action.
struct RegisterActionRef : Handle
{
};

/// A register.
struct RegisterRef : Handle
{
    /// @return in a register action, the cell of an unpaired register
    Expr Cell() const;
    /// @return in a register action, the low half of a pair
    Expr Low() const;
    /// @return in a register action, the high half of a pair
    Expr High() const;
    /// Starts each cell at @p low, and the high half of a pair at @p high.
    RegisterRef Initial(const Value& low, const Value& high = 0) const;
    /// TNA: gives it a cell for each entry of @p table, in place of its size.
    RegisterRef Direct(const TableRef& table) const;
    /// Declares a read-modify-write: Assign() to the cell, Output() and If(), run in order.
    RegisterActionRef AddAction(const std::string& name,
                                const Block& body,
                                SourceLocation at = Here()) const;
};

/// A counter.
struct CounterRef : Handle
{
    /// TNA: gives it a cell for each entry of @p table, in place of its size.
    CounterRef Direct(const TableRef& table) const;
};

/// A meter.
struct MeterRef : Handle
{
    /// TNA: gives it a cell for each entry of @p table, in place of its size.
    MeterRef Direct(const TableRef& table) const;
};

/// A function of the hosting device.
struct ExternRef : Handle
{
};

/// Collects the parts of a program.
class ProgramBuilder
{
  public:
    /// Starts a program called @p name.
    explicit ProgramBuilder(const std::string& name,
                            Architecture architecture = Architecture::V1MODEL);

    /// Declares a header. Headers are deparsed in the order declared, unless Deparser() is called.
    HeaderRef AddHeader(const std::string& name, const std::vector<Parameter>& fields);
    /// Declares a header whose last field is a varbit of at most the width given.
    HeaderRef AddVarbitHeader(const std::string& name, const std::vector<Parameter>& fields);
    /// Declares a stack of @p size headers.
    StackRef AddStack(const std::string& name, const std::vector<Parameter>& fields, uint32_t size);
    /// Lets at most one of @p members be valid.
    void AddUnion(const std::string& name, const std::vector<HeaderRef>& members);
    /// Declares the metadata field meta.@p name, zero at the start of each pass, and returns it.
    Expr AddMetadata(const std::string& name, Type type);
    /// @return the value of parser_error called @p name, which is declared if new
    Expr Error(const std::string& name);
    /// Declares a parser state. The parser starts at the first.
    StateRef AddState(const std::string& name, SourceLocation at = Here());

    /// Declares an action; give it its Body() next.
    ActionRef AddAction(const std::string& name,
                        std::vector<Parameter> parameters = {},
                        SourceLocation at = Here());
    /// Declares a table of at most @p size entries.
    TableRef AddTable(const std::string& name,
                      std::vector<Key> keys,
                      const std::vector<ActionRef>& actions,
                      uint32_t size = 1024,
                      SourceLocation at = Here());
    /// Declares @p size cells of @p type; Lanes(32, 32) makes 32 arrays that are updated alike.
    RegisterRef AddRegister(const std::string& name,
                            Type type,
                            uint32_t size,
                            SourceLocation at = Here());
    /// Declares @p size cells, each a low and a high half of @p type.
    RegisterRef AddPairedRegister(const std::string& name,
                                  Type type,
                                  uint32_t size,
                                  SourceLocation at = Here());
    /// Declares @p size packet and byte counts.
    CounterRef AddCounter(const std::string& name, uint32_t size);
    /// Declares @p size meters of bytes, or else of packets.
    MeterRef AddMeter(const std::string& name, uint32_t size, bool countsBytes = true);
    /// Declares a function that the hosting device must provide.
    ExternRef AddExtern(const std::string& name,
                        std::vector<Parameter> inputs,
                        std::vector<Parameter> outputs = {});
    /// Declares a notice to the control plane, sent with CallExtern().
    ExternRef AddDigest(const std::string& name, std::vector<Parameter> fields);

    /// Appends @p statements to ingress.
    void Ingress(const Block& statements);
    /// Appends @p statements to egress.
    void Egress(const Block& statements);
    /// After the parser, sets checksum_error if @p condition holds and @p field is wrong.
    void VerifyChecksum(const Expr& condition,
                        const Expr& field,
                        std::vector<Expr> inputs,
                        HashAlgorithm algorithm = HashAlgorithm::CSUM16,
                        bool withPayload = false);
    /// Before the deparser, computes @p field if @p condition holds.
    void UpdateChecksum(const Expr& condition,
                        const Expr& field,
                        std::vector<Expr> inputs,
                        HashAlgorithm algorithm = HashAlgorithm::CSUM16,
                        bool withPayload = false);
    /// Sends just @p headers, in this order.
    void Deparser(const std::vector<HeaderRef>& headers);

    /// @return when the pass began, in nanoseconds of 48 bits, in any architecture
    Expr IngressNanoseconds();

    /// @name TNA and T2NA; see pisa-architecture.h
    /// @{

    /// @return intrinsic metadata: `Intrinsic("ig_tm_md")["qid"]`
    HeaderRef Intrinsic(const std::string& name) const;
    /// Declares the parser state at which egress starts.
    StateRef AddEgressState(const std::string& name, SourceLocation at = Here());
    /// After ingress, runs @p statements and sends @p headers.
    void IngressDeparser(const Block& statements, const std::vector<HeaderRef>& headers);
    /// After egress, runs @p statements and sends @p headers.
    void EgressDeparser(const Block& statements, const std::vector<HeaderRef>& headers);
    /// Declares the table $PORT_METADATA, whose @p fields the parser finds before each packet.
    TableRef AddPortMetadata(std::vector<Parameter> fields);
    /// @return @p width bits of @p unit over @p inputs
    Expr Hash(const HashUnit& unit, uint32_t width, std::vector<Expr> inputs);
    /// @return in a register action, what @p unit makes of @p value
    Expr Math(const MathUnit& unit, const Expr& value);
    /// Declares a constant of register actions that the control plane may change, and returns it.
    Expr AddRegisterParam(const std::string& name, Type type, const Value& initial = 0);
    /// @}

    /// @return the program, validated
    Program Build() const;

  private:
    std::shared_ptr<Draft> m_draft; ///< the program so far
};

/// @name Table keys, named after their field unless a name is given
/// @{
Key Exact(Expr value, std::string name = "");
Key Lpm(Expr value, std::string name = "");
Key Ternary(Expr value, std::string name = "");
Key Range(Expr value, std::string name = "");
Key Optional(Expr value, std::string name = "");
/// @}

/// @return target = value; a narrower value is widened
Statement Assign(const Expr& target, const Term& value, SourceLocation at = Here());
/// @return in a register action, the statement that makes @p value its output @p number
Statement Output(const Expr& value, uint32_t number = 0, SourceLocation at = Here());
/// @return a branch on a 1-bit condition
Statement If(const Expr& condition, Block then, Block otherwise = {}, SourceLocation at = Here());
/// @return @p statements as one item of a list
Statement Group(Block statements);
/// @return a lookup in @p table, followed by @p onHit or @p onMiss
Statement Apply(const TableRef& table,
                Block onHit = {},
                Block onMiss = {},
                SourceLocation at = Here());
/// @return a branch of Switch()
Case On(const std::vector<ActionRef>& actions, Block body);
/// @return a lookup in @p table, followed by the case of the action that ran
Statement Switch(const TableRef& table,
                 std::vector<Case> cases,
                 Block otherwise = {},
                 SourceLocation at = Here());
/// @return a call of @p action with no table
Statement Call(const ActionRef& action,
               const std::vector<Term>& args = {},
               SourceLocation at = Here());
/// @return a run of @p action on cell @p index, whose outputs go to @p targets
Statement Execute(const RegisterActionRef& action,
                  const Term& index,
                  std::vector<Expr> targets = {},
                  SourceLocation at = Here());
/// @return a call of the device's @p function, whose results go to @p targets
Statement CallExtern(const ExternRef& function,
                     const std::vector<Term>& args,
                     std::vector<Expr> targets = {},
                     SourceLocation at = Here());

/// @name The other statements; see StatementKind
/// @{
Statement Exit(SourceLocation at = Here());
Statement Drop(SourceLocation at = Here());
Statement SetValid(const HeaderRef& header, SourceLocation at = Here());
Statement SetInvalid(const HeaderRef& header, SourceLocation at = Here());
Statement CopyHeader(const HeaderRef& to, const HeaderRef& from, SourceLocation at = Here());
Statement PushFront(const StackRef& stack, uint32_t count = 1, SourceLocation at = Here());
Statement PopFront(const StackRef& stack, uint32_t count = 1, SourceLocation at = Here());
Statement ReadRegister(const Expr& target,
                       const RegisterRef& reg,
                       const Term& index,
                       SourceLocation at = Here());
Statement WriteRegister(const RegisterRef& reg,
                        const Term& index,
                        const Term& value,
                        SourceLocation at = Here());
Statement Count(const CounterRef& counter, const Term& index, SourceLocation at = Here());
Statement ExecuteMeter(const MeterRef& meter,
                       const Term& index,
                       const Expr& colour,
                       SourceLocation at = Here());
Statement Clone(const Term& session, std::vector<Expr> keep = {}, SourceLocation at = Here());
Statement Resubmit(std::vector<Expr> keep = {}, SourceLocation at = Here());
Statement Recirculate(std::vector<Expr> keep = {}, SourceLocation at = Here());
Statement Truncate(const Term& bytes, SourceLocation at = Here());
Statement Advance(const Term& bits, SourceLocation at = Here());
Statement Verify(const Expr& condition, const Expr& error, SourceLocation at = Here());
/// @}

/// @return "ethernet": dst, src, type
HeaderRef AddEthernetHeader(ProgramBuilder& builder);
/// @return "ipv4": version, ihl, dscp, ecn, length, id, flags, offset, ttl, protocol, checksum,
///         src, dst
HeaderRef AddIpv4Header(ProgramBuilder& builder);
/// @return "udp": src_port, dst_port, length, checksum
HeaderRef AddUdpHeader(ProgramBuilder& builder);
/// @return "arp": hardware_type, protocol_type, hardware_length, protocol_length, operation,
///         sender_mac, sender_ip, target_mac, target_ip
HeaderRef AddArpHeader(ProgramBuilder& builder);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_BUILDER_H
