// The API's objects, as far as the dashboard reads them.

/** @typedef {number | string} Scalar NaN, the infinities and integers of 16 digits or more are strings. */
/** @typedef {{line: number, column: number, severity: string, message: string, file?: string}} Diagnostic */
/** @typedef {{name: string, on?: string, start_us: number, duration_us: number}} Stage */
/** @typedef {{level: string, message: string, fix?: string | null}} Finding */

/**
 * @typedef {object} Problem
 * @property {string} title
 * @property {string} detail
 * @property {number} [status] Only the daemon's problems have one.
 * @property {string} [code]
 * @property {string} [field]
 * @property {string} [opencl_error]
 * @property {string} [stdout]
 * @property {string} [build_log]
 * @property {Diagnostic[]} [diagnostics]
 * @property {string[]} [columns] Those of a refused file that can be chosen.
 */

/** @typedef {{name: string, summary: string, parameters: {name: string, default?: string}[], operator?: string}} Op */
/** @typedef {{ops: Op[], functions: Op[]}} Catalogue */

/** @typedef {{name: string, type: string, space: string, const: boolean}} Parameter */
/** @typedef {{name: string, parameters: Parameter[] | null}} Kernel Some drivers report no parameters. */

/**
 * @typedef {object} Device
 * @property {number} id
 * @property {string} name
 * @property {string} vendor
 * @property {string} type
 * @property {string} version
 * @property {string} driver_version
 * @property {{name: string, vendor: string, version: string}} platform
 * @property {number} compute_units
 * @property {number} global_memory
 * @property {number} local_memory
 * @property {number} max_allocation
 * @property {number} max_work_group_size
 * @property {boolean} unified_memory
 * @property {boolean} fp64
 * @property {string[]} dtypes
 * @property {string[]} extensions
 * @property {boolean} default
 * @property {string} state
 * @property {number} queued
 * @property {number} restarts
 * @property {Stage[]} [startup]
 * @property {string} [failure]
 * @property {number | null} [peak_gbs]
 */

/**
 * @typedef {object} ArrayValue
 * @property {string} dtype
 * @property {number[]} shape
 * @property {string[]} [columns]
 * @property {string} [etag] Of a stored one.
 * @property {unknown} [data] Nested like the shape.
 * @property {Scalar[]} [head]
 * @property {string} [url]
 */

/** @typedef {ArrayValue & {name: string, bytes: number}} StoredArray */
/** @typedef {ArrayValue & {column?: string | null, skipped_lines?: number, missing?: number}} Input */

/**
 * @typedef {object} Verification
 * @property {boolean} passed
 * @property {number} compared
 * @property {number} mismatches
 * @property {Scalar} [max_abs_err]
 * @property {Scalar} [mean_abs_err]
 * @property {number} [cpu_us]
 * @property {number} [kernel_speedup]
 * @property {number} [end_to_end_speedup]
 * @property {{output: string, index: number, expected: Scalar, actual: Scalar}[]} [first_mismatches]
 */

/**
 * @typedef {object} Profile
 * @property {number} [total_us]
 * @property {number} [kernel_us]
 * @property {number} [kernel_min_us]
 * @property {number} [kernel_max_us]
 * @property {number} [bytes]
 * @property {number | null} [bandwidth_gbs]
 * @property {number | null} [peak_fraction]
 * @property {number[] | null} [global]
 * @property {number[] | null} [local]
 * @property {string} [program]
 * @property {Stage[]} [stages]
 * @property {number} [gflops]
 * @property {StepProfile[]} [steps]
 */

/** @typedef {{kernel?: string, runs: number, kernel_us: number, met?: boolean | null, steps?: StepProfile[]}} StepProfile */

/** @typedef {{local?: number[] | null, defines?: Record<string, Scalar>, kernel_us?: number, gflops?: number, error?: Problem}} Candidate */
/** @typedef {{best: Candidate | null, candidates?: Candidate[]}} SweepReport A listed job has no candidates. */

/**
 * @typedef {object} TunedKernel
 * @property {string} op
 * @property {string} dtype
 * @property {Record<string, Scalar>} best
 * @property {number} default_us
 * @property {number} best_us
 * @property {number} tried
 * @property {number} refused
 */
/** @typedef {{kernels: TunedKernel[]}} TuneReport */

/** @typedef {{op: string, n: number, cpu_us: number, kernel_us: number, end_to_end_us: number}} TimedSize */
/** @typedef {{resident_n: number | null, end_to_end_n: number | null}} Crossover */
/**
 * @typedef {object} BenchmarkReport
 * @property {number} peak_gbs
 * @property {number} upload_gbs
 * @property {number} download_gbs
 * @property {number} launch_us
 * @property {boolean} in_place Whether the device computes in the host's memory, with no transfers.
 * @property {TimedSize[]} sizes
 * @property {Record<string, Crossover>} crossover
 */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} op
 * @property {string} [label]
 * @property {string} [function]
 * @property {string} [kernel]
 * @property {string | Record<string, string>} [expr]
 * @property {string[]} [reads]
 * @property {string[]} [writes]
 * @property {string[]} [warnings]
 * @property {Kernel[]} [kernels]
 * @property {string} status
 * @property {number} device
 * @property {string} device_name
 * @property {string} created
 * @property {number} [progress]
 * @property {boolean} [gone] Some or all of its outputs were evicted.
 * @property {Record<string, Input>} [inputs]
 * @property {ArrayValue} [result]
 * @property {Record<string, ArrayValue>} [outputs]
 * @property {Verification} [verification]
 * @property {Profile} [profile]
 * @property {SweepReport | TuneReport | BenchmarkReport} [report]
 * @property {string} [stdout]
 * @property {string} [build_log]
 * @property {Diagnostic[]} [diagnostics]
 * @property {Problem} [error]
 */

/**
 * @typedef {object} Program
 * @property {string} id
 * @property {number} device
 * @property {string[]} kernels
 * @property {string} options
 * @property {string} origin
 * @property {boolean} built_in
 * @property {number} build_us
 * @property {number} hits
 */

/** @typedef {{dtype: string, shape?: (number | string | null)[], min?: Scalar, max?: Scalar, default?: Scalar}} Port */

/**
 * @typedef {object} SavedFunction
 * @property {string} name
 * @property {string} description
 * @property {Record<string, Port>} inputs
 * @property {Record<string, Port>} outputs
 * @property {string} etag
 * @property {{source?: string}} [definition] Only for admin.
 * @property {string[]} [warnings]
 */

export {};
