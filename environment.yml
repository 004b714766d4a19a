# The tested toolchain. ./run builds it, then adds requirements.txt with pip.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - gnuradio-core=3.10.11
  - gnuradio-grc=3.10.11
  - gnuradio-qtgui=3.10.11
  - qwt=6.3.0=*_0 # Later builds link Qt 6, which aborts gr-qtgui (Qt 5) at its first plot.
  - gnuradio-soapy=3.10.11
  - gnuradio-uhd=3.10.11
  - uhd=4.7
  - soapysdr=0.8
  - gxx_linux-64=13
  - cmake=4.2
  - ninja=1.13
  - pkg-config
  - pybind11=2.13
  - libboost-devel=1.84
  - libhwy=1.4
  - eigen=5.0
  - libblas=*=*openblas
  - numpy=2.4
  - scipy=1.17
  - scikit-learn=1.9
  - matplotlib-base=3.10
  - pyzmq=27.2
  - pytorch=2.8=cpu_generic*
