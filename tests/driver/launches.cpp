// Launches within the posed device's limits, and launches that go wrong.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "driver.hpp"

namespace test_driver {
namespace {

using PrintCallback = void (*)(const char*, std::size_t, std::size_t, void*);
PrintCallback print_callback = nullptr;

std::mutex launches_mutex;
std::set<cl_event> failed_events;
std::map<cl_event, cl_ulong> scripted_times;
bool has_just_waited = true;

// As a GPU in exclusive mode, which belongs to one process for as long as that lives.
bool is_taken() {
  static const std::string path = setting("OCL_TEST_EXCLUSIVE");
  return !path.empty() && ::flock(::open(path.c_str(), O_CREAT | O_CLOEXEC, 0600), LOCK_EX | LOCK_NB) != 0;
}

cl_context create_context(const cl_context_properties* given, cl_uint count, const cl_device_id* devices,
                          void (*notify)(const char*, const void*, std::size_t, void*), void* user,
                          cl_int* status) {
  if (has_fault("no-context") || is_taken() ||
      (has_fault("needs-socket") && ::close(::socket(AF_INET, SOCK_DGRAM, 0)) != 0)) {
    *status = CL_DEVICE_NOT_AVAILABLE;
    return nullptr;
  }
  std::vector<cl_context_properties> kept;
  for (; given && given[0] != 0; given += 2) {
    if (pose().prints_by_callback() && given[0] == CL_PRINTF_CALLBACK_ARM) {
      print_callback = reinterpret_cast<PrintCallback>(given[1]);  // NOLINT(performance-no-int-to-ptr)
    } else if (!pose().prints_by_callback() || given[0] != CL_PRINTF_BUFFERSIZE_ARM) {
      kept.insert(kept.end(), given, given + 2);
    }
  }
  kept.push_back(0);
  return real.clCreateContext(kept.size() > 1 ? kept.data() : nullptr, count, devices, notify, user, status);
}

// PoCL's own figure counts the local arguments too, once they are set.
bool fits_local_memory(cl_kernel kernel) {
  cl_ulong needed = 0;
  real.clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_LOCAL_MEM_SIZE, sizeof needed, &needed, nullptr);
  return needed <= pose().local_memory;
}

// What PoCL prints goes to the context's callback, or nowhere.
template <class Launch>
cl_int launch_as_mali(cl_command_queue queue, Launch launch) {
  const int usual = ::dup(STDOUT_FILENO);
  const int printed = ::memfd_create("printed", MFD_CLOEXEC);
  ::dup2(printed, STDOUT_FILENO);
  const cl_int status = launch();
  real.clFinish(queue);
  ::dup2(usual, STDOUT_FILENO);
  std::string text(::lseek(printed, 0, SEEK_END), '\0');
  if (::pread(printed, text.data(), text.size(), 0) > 0 && print_callback)
    print_callback(text.data(), text.size(), 1, nullptr);
  ::close(printed);
  ::close(usual);
  return status;
}

// Leaves one file for each kernel of each program: its name, the options and the source.
void record_launch(cl_command_queue queue, cl_kernel kernel) {
  static const std::string folder = setting("OCL_TEST_LAUNCHES");
  if (folder.empty()) return;
  cl_device_id device = nullptr;
  cl_program program = nullptr;
  std::array<char, 1024> name{};
  std::array<char, 1024> options{};
  real.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr);
  real.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr);
  real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  real.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, options.size(), options.data(),
                             nullptr);
  const std::string record = std::string(name.data()) + '\n' + options.data() + '\n' + source_of(program);
  std::ofstream(folder + '/' + std::to_string(std::hash<std::string>{}(record))) << record;
}

// A file holds how many more launches run before the GPU is reset. It is then deleted, since only the
// contexts of that moment are lost, and a worker that starts afterwards gets a sound one.
bool is_dropped() {
  static const std::string path = setting("OCL_TEST_DROPPING");
  static bool was_reset = false;
  if (was_reset) return true;
  int passes = 0;
  if (path.empty() || !(std::ifstream(path) >> passes)) return false;
  if (passes > 0) {
    std::ofstream(path) << passes - 1;
    return false;
  }
  std::remove(path.c_str());
  was_reset = true;
  return true;
}

bool is_first_launch(cl_kernel kernel, std::size_t group) {
  static std::set<std::pair<cl_kernel, std::size_t>> launched;
  const std::lock_guard lock(launches_mutex);
  return launched.emplace(kernel, group).second;
}

cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                      const std::size_t* global, const std::size_t* local, cl_uint waits,
                      const cl_event* wait_list, cl_event* event) {
  std::size_t group = local ? 1 : 0;
  for (cl_uint axis = 0; local && axis < dimensions; ++axis) group *= local[axis];
  if (pose() && group > pose().kernel_work_group) return CL_INVALID_WORK_GROUP_SIZE;
  if (pose() && !fits_local_memory(kernel)) return CL_OUT_OF_RESOURCES;
  if (local && group == number_setting("OCL_TEST_REFUSE_LOCAL")) return CL_OUT_OF_RESOURCES;
  if (has_fault("idle-kernels") || is_dropped())
    return real.clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);

  if (is_first_launch(kernel, group)) await_compiler();
  record_launch(queue, kernel);
  const auto launch = [&] {
    return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, wait_list,
                                       event);
  };
  const cl_int status = pose().prints_by_callback() ? launch_as_mali(queue, launch) : launch();
  if (status != CL_SUCCESS || !event) return status;
  const std::lock_guard lock(launches_mutex);
  if (local && group == number_setting("OCL_TEST_FAIL_LOCAL")) failed_events.insert(*event);
  const bool is_in_a_row = !std::exchange(has_just_waited, false);
  scripted_times[*event] = group * (is_in_a_row && has_fault("slow-in-a-row") ? 10 : 1);
  return status;
}

cl_int finish(cl_command_queue queue) {
  const cl_int status = real.clFinish(queue);
  const std::lock_guard lock(launches_mutex);
  has_just_waited = true;
  return status;
}

cl_int get_event_info(cl_event event, cl_event_info what, std::size_t room, void* destination,
                      std::size_t* size) {
  const cl_int status = real.clGetEventInfo(event, what, room, destination, size);
  const std::lock_guard lock(launches_mutex);
  if (what == CL_EVENT_COMMAND_EXECUTION_STATUS && destination && failed_events.contains(event)) {
    *static_cast<cl_int*>(destination) =
        has_fault("events-run-short") ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES;
  }
  return status;
}

cl_int release_event(cl_event event) {
  const std::lock_guard lock(launches_mutex);
  failed_events.erase(event);
  scripted_times.erase(event);
  return real.clReleaseEvent(event);
}

// A clock of the device's own, far from the host's. A wild one also runs backwards and leaps.
cl_int get_profiling_info(cl_event event, cl_profiling_info what, std::size_t room, void* destination,
                          std::size_t* size) {
  const cl_int status = real.clGetEventProfilingInfo(event, what, room, destination, size);
  if (status != CL_SUCCESS || !destination) return status;
  cl_ulong& time = *static_cast<cl_ulong*>(destination);
  if (has_fault("scripted-clock")) {
    const std::lock_guard lock(launches_mutex);
    time = what == CL_PROFILING_COMMAND_END ? scripted_times[event] : 0;
  }
  time += cl_ulong{1} << 60;
  if (has_fault("wild-clock")) time *= 0x9e3779b97f4a7c15;
  return status;
}

}  // namespace

void wrap_launches(cl_icd_dispatch& table) {
  table.clCreateContext = create_context;
  table.clEnqueueNDRangeKernel = enqueue_kernel;
  table.clFinish = finish;
  table.clGetEventInfo = get_event_info;
  table.clReleaseEvent = release_event;
  table.clGetEventProfilingInfo = get_profiling_info;
}

}  // namespace test_driver
