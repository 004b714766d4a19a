id: flcss_onnx_inference
label: ONNX Inference
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: model, label: Model, dtype: file_open}
- {id: shape, label: Input Shape, dtype: int_vector, default: '[1, 16, 16]'}
- {id: outputs, label: Output Length, dtype: int, default: '1'}
- id: provider
  label: Execution Provider
  dtype: string
  default: CPUExecutionProvider
  options: [CPUExecutionProvider, CUDAExecutionProvider, OpenVINOExecutionProvider]
  hide: part
- {id: threads, label: Threads, dtype: int, default: '1', hide: part}

inputs:
- {domain: stream, dtype: float, vlen: "${ __import__('math').prod(shape) }"}
- {domain: message, id: model, optional: true}

outputs:
- {domain: stream, dtype: float, vlen: '${ outputs }'}

asserts:
- ${ min(shape) >= 1 and outputs >= 1 }
- ${ threads >= 1 }

templates:
  imports: from gnuradio import flcss
  make: flcss.onnx_inference(${model}, ${provider}, ${threads}, ${shape})
  callbacks:
  - try_model(${model})

documentation: |-
  Runs any ONNX model that has one float32 input with the batch as its first axis, on all the vectors that have arrived.

  Input Shape: of one row, without the batch.
  Output Length: the values that the model's first output has for one row.

  In: one row a vector, flattened in row-major order.
  Out: the first output. A row with NaN or infinity gives NaN and a "reason" tag. Other tags pass through.
  model: a message with a file's name swaps the model, as does changing Model. No row is lost. A model that does not fit is refused in the log, and the old one stays.

file_format: 1
