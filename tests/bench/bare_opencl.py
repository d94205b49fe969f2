"""Just enough OpenCL, through ctypes, to time kernels that only move memory."""

import ctypes
import statistics
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p

DEVICE_NAME, COMPUTE_UNITS, ALL_DEVICES, BUILD_LOG = 0x102B, 0x1002, 0xFFFFFFFF, 0x1183
READ_WRITE, COPY_HOST_PTR, PROFILING, EVENT_START, EVENT_END = 1, 32, 2, 0x1282, 0x1283

SOURCE = """
#define FOR_EACH_VECTOR(i) \\
  for (uint step = get_group_id(0) * LOCAL * LOADS + get_local_id(0); step < vectors; \\
       step += get_global_size(0) * LOADS) \\
    for (uint k = 0, i = step; k < LOADS; ++k, i += LOCAL)

kernel void read(global const uint4* restrict in, uint vectors, global uint4* restrict out) {
  uint4 seen = 0;
  FOR_EACH_VECTOR(i) seen ^= in[i];
  if ((seen.x ^ seen.y ^ seen.z ^ seen.w) == 0x5eed1e55) *out = seen;
}

kernel void copy(global const uint4* restrict in, uint vectors, global uint4* restrict out) {
  FOR_EACH_VECTOR(i) out[i] = in[i];
}
"""


class Device:
    """The first device of this name. What it creates lasts as long as the process."""

    def __init__(self, name):
        self.library = ctypes.CDLL("libOpenCL.so.1")
        self.id = next(device for device in self.all_devices() if self.name_of(device) == name)
        self.context = self.create("Context", None, 1, byref(self.id), None, None)
        self.queue = self.create("CommandQueue", self.context, self.id, c_uint64(PROFILING))
        units = c_uint()
        self.call("GetDeviceInfo", self.id, COMPUTE_UNITS, c_size_t(4), byref(units), None)
        self.units = units.value

    def call(self, function, *arguments):
        status = getattr(self.library, "cl" + function)(*arguments)
        assert status == 0, f"cl{function} gave {status}"

    def create(self, what, *arguments):
        function, status = getattr(self.library, "clCreate" + what), c_int()
        function.restype = c_void_p
        handle = c_void_p(function(*arguments, byref(status)))
        assert status.value == 0, f"clCreate{what} gave {status.value}"
        return handle

    def all_devices(self):
        platforms, devices, count = (c_void_p * 16)(), (c_void_p * 64)(), c_uint()
        self.call("GetPlatformIDs", 16, platforms, byref(count))
        for platform in platforms[: count.value]:
            if (
                self.library.clGetDeviceIDs(
                    c_void_p(platform), c_uint64(ALL_DEVICES), 64, devices, byref(count)
                )
                == 0
            ):
                yield from map(c_void_p, devices[: count.value])

    def name_of(self, device):
        name = ctypes.create_string_buffer(1024)
        self.call("GetDeviceInfo", device, DEVICE_NAME, c_size_t(1024), name, None)
        return name.value.decode().strip()

    def buffer(self, array):
        flags = c_uint64(READ_WRITE | COPY_HOST_PTR)
        return self.create("Buffer", self.context, flags, c_size_t(array.nbytes), c_void_p(array.ctypes.data))

    def kernel(self, source, options, name):
        program = self.create("ProgramWithSource", self.context, 1, byref(c_char_p(source.encode())), None)
        if self.library.clBuildProgram(program, 0, None, options.encode(), None, None) != 0:
            log = ctypes.create_string_buffer(1 << 16)
            self.call("GetProgramBuildInfo", program, self.id, BUILD_LOG, c_size_t(len(log)), log, None)
            raise RuntimeError(log.value.decode(errors="replace"))
        return self.create("Kernel", program, name.encode())

    def median_us(self, kernel, arguments, groups, local, repeat):
        """By the device's events, after a warm-up. An argument that is an int is that much local memory."""
        for index, value in enumerate(arguments):
            size, address = (value, None) if isinstance(value, int) else (ctypes.sizeof(value), byref(value))
            self.call("SetKernelArg", kernel, index, c_size_t(size), address)
        events = [c_void_p() for _ in range(repeat + 1)]
        grid = byref(c_size_t(groups * local)), byref(c_size_t(local))
        for event in events:
            self.call("EnqueueNDRangeKernel", self.queue, kernel, 1, None, *grid, 0, None, byref(event))
        self.call("Finish", self.queue)
        return (
            statistics.median(self.time_of(e, EVENT_END) - self.time_of(e, EVENT_START) for e in events[1:])
            / 1e3
        )

    def time_of(self, event, moment):
        nanoseconds = c_uint64()
        self.call("GetEventProfilingInfo", event, moment, c_size_t(8), byref(nanoseconds), None)
        return nanoseconds.value


def bare_speeds(device_name, data, repeat):
    """The GB/s of a kernel that only reads and of one that only copies, each in its best shape."""
    device = Device(device_name)
    vectors = data.nbytes // 16
    arguments = [device.buffer(data), c_uint(vectors), device.buffer(data)]
    speeds = {}
    for name, moved in [("read", data.nbytes), ("copy", 2 * data.nbytes)]:
        times = []
        for local, loads in [(256, 1), (256, 4), (128, 8)]:
            kernel = device.kernel(SOURCE, f"-DLOCAL={local} -DLOADS={loads}", name)
            tiles = vectors // (local * loads)
            for groups in (8 * device.units, 16 * device.units, 64 * device.units, tiles):
                times.append(device.median_us(kernel, arguments, min(groups, tiles), local, repeat))
        speeds[name] = moved / min(times) / 1e3
    return speeds
