// SPDX-License-Identifier: GPL-2.0-only

#include "innet-open-mpi.h"

#include "ns3/innet-error.h"
#include "ns3/innet-interrupt.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <climits>
#include <dlfcn.h>
#include <filesystem>
#include <sys/prctl.h>
#include <unistd.h>

namespace ns3::innet
{

namespace
{

/// Open MPI 3 to 5 share this name, and the form of all that is called here.
constexpr const char* MPI_LIBRARY = "libmpi.so.40";
constexpr const char* MPI_ADVICE = "--processes needs Open MPI: Debian's package openmpi-bin";

/// Set in the environment of the processes that Launch starts.
constexpr const char* LAUNCH_MARK = "INNET_LAUNCHED";
/// Stands for EXIT_CHECK_FAILED in those, since that is also how mpirun ends if it cannot start.
constexpr int LAUNCHED_CHECK_FAILED = 101;

/// What a process first tells another.
struct MessageHead
{
    int32_t kind;
    int32_t size;
};

/// @return Where each part begins, if they follow each other, and then where the last ends.
std::vector<int>
FindOffsets(const std::vector<int>& sizes)
{
    std::vector<int> offsets{0};
    for (const int size : sizes)
    {
        if (size == INT_MAX || size > INT_MAX - offsets.back())
        {
            throw std::length_error("the processes have over 2 GiB to exchange at once");
        }
        offsets.push_back(offsets.back() + size);
    }
    return offsets;
}

} // namespace

bool
OpenMpi::IsLaunched()
{
    // A step of one task, such as a shell on a node, starts its own processes.
    const auto hasSeveral = [](const char* variable) {
        const std::string count = GetEnvironment(variable);
        return !count.empty() && count != "1";
    };
    if (!GetEnvironment("OMPI_COMM_WORLD_SIZE").empty())
    {
        return true;
    }
    if (hasSeveral("SLURM_STEP_NUM_TASKS") && GetEnvironment("PMIX_RANK").empty())
    {
        throw InputError("--processes: srun needs --mpi=pmix to join its tasks");
    }
    return hasSeveral("SLURM_STEP_NUM_TASKS");
}

int
OpenMpi::Launch(uint32_t count, const std::vector<std::string>& words)
{
    ProcessOptions options;
    options.capture = false;
    // Debian's plain mpirun may be MPICH's.
    const auto find = [] {
        const auto debians = FindOnPath("mpirun.openmpi");
        return debians ? debians : FindOnPath("mpirun");
    };
    if (const std::string builder = GetEnvironment("INNET_BUILDER");
        !builder.empty() && !FindOnPath("mpirun.openmpi") &&
        RunProcess({builder, "install", "mpi"}, options).status != 0)
    {
        return EXIT_BAD_INPUT;
    }
    if (!find())
    {
        throw InputError(MPI_ADVICE);
    }
    // Shared memory and few modules, so that it needs no network and little memory. A process that
    // waits gives way, since there may be fewer cores than processes.
    std::vector<std::string> command =
        Split("mpirun --quiet --allow-run-as-root --oversubscribe --bind-to none --stdin none "
              "--mca plm isolated --mca ras ^slurm --mca pml ob1 --mca btl self,vader --mca "
              "oob_tcp_if_include lo "
              "--mca osc sm --mca coll basic,libnbc --mca op ^avx "
              "--mca btl_vader_single_copy_mechanism none --mca mpi_yield_when_idle 1 -np",
              ' ');
    command[0] = *find();
    command.push_back(Concat(count));
    command.push_back(std::filesystem::read_symlink("/proc/self/exe"));
    command.insert(command.end(), words.begin(), words.end());
    options.environment = {{"HWLOC_PLUGINS_PATH", "/dev/null"}}; // They probe displays and GPUs.
    options.environment.emplace_back(LAUNCH_MARK, "1");
    if (isatty(STDERR_FILENO) != 0)
    {
        options.environment.emplace_back("INNET_TERMINAL", "1"); // mpirun puts a pipe in between.
    }
    const int status = RunProcess(command, options).status;
    constexpr int SIGNALLED = 128;
    if (status == LAUNCHED_CHECK_FAILED)
    {
        return EXIT_CHECK_FAILED;
    }
    if (status != EXIT_DONE && status != EXIT_BAD_INPUT)
    {
        throw InputError(
            (status > SIGNALLED
                 ? Concat("one of the ", count, " processes died of signal ", status - SIGNALLED)
                 : Concat("mpirun failed with status ", status)) +
            ", so all were ended; an earlier result in the folder is whole");
    }
    return status;
}

int
OpenMpi::GetExitStatus(int status)
{
    const bool isAwaited = !GetEnvironment(LAUNCH_MARK).empty();
    return isAwaited && status == EXIT_CHECK_FAILED ? LAUNCHED_CHECK_FAILED : status;
}

template <typename... Arguments>
void
OpenMpi::Call(const char* name, Arguments... arguments) const
{
    reinterpret_cast<int (*)(Arguments...)>(dlsym(m_library, name))(arguments...);
}

OpenMpi::OpenMpi()
    : m_library(dlopen(MPI_LIBRARY, RTLD_NOW | RTLD_GLOBAL)),
      m_world(m_library != nullptr ? dlsym(m_library, "ompi_mpi_comm_world") : nullptr),
      m_byte(m_library != nullptr ? dlsym(m_library, "ompi_mpi_byte") : nullptr)
{
    if (m_world == nullptr)
    {
        throw InputError(MPI_ADVICE);
    }
    if (!GetEnvironment(LAUNCH_MARK).empty())
    {
        prctl(PR_SET_PDEATHSIG, SIGTERM); // After Ctrl-C, mpirun may leave without a word to us.
    }
    const InterruptsHeld held; // MPI's threads inherit this, so that signals stay with ours.
    Call("MPI_Init", static_cast<int*>(nullptr), static_cast<char***>(nullptr));
    Call("MPI_Comm_size", m_world, &m_count);
    Call("MPI_Comm_rank", m_world, &m_rank);
}

void
OpenMpi::Finalize()
{
    Call("MPI_Finalize");
}

uint32_t
OpenMpi::GetCount() const
{
    return m_count;
}

uint32_t
OpenMpi::GetRank() const
{
    return m_rank;
}

std::vector<OpenMpi::Message>
OpenMpi::Exchange(int32_t kind, const std::vector<std::string_view>& outgoing)
{
    std::vector<MessageHead> heads(m_count);
    std::vector<int> sizesOut(m_count);
    for (int peer = 0; peer < m_count; ++peer)
    {
        sizesOut[peer] = static_cast<int>(std::min<std::size_t>(outgoing[peer].size(), INT_MAX));
        heads[peer] = {kind, sizesOut[peer]};
    }
    const std::vector<int> offsetsOut = FindOffsets(sizesOut);
    std::string out;
    out.reserve(offsetsOut.back());
    for (const std::string_view part : outgoing)
    {
        out += part;
    }

    std::vector<MessageHead> told(m_count);
    constexpr int HEAD = sizeof(MessageHead);
    Call("MPI_Alltoall", heads.data(), HEAD, m_byte, told.data(), HEAD, m_byte, m_world);
    std::vector<int> sizesIn(m_count);
    std::transform(told.begin(), told.end(), sizesIn.begin(), [](auto head) { return head.size; });
    const std::vector<int> offsetsIn = FindOffsets(sizesIn);
    std::string in(offsetsIn.back(), '\0');
    Call("MPI_Alltoallv",
         out.data(),
         sizesOut.data(),
         offsetsOut.data(),
         m_byte,
         in.data(),
         sizesIn.data(),
         offsetsIn.data(),
         m_byte,
         m_world);

    std::vector<Message> messages(m_count);
    for (int peer = 0; peer < m_count; ++peer)
    {
        messages[peer] = {told[peer].kind, in.substr(offsetsIn[peer], sizesIn[peer])};
    }
    return messages;
}

} // namespace ns3::innet
