---
# The other files here are what LLVM 22.1.8 makes of this one, for N in 2, 3 and 4:
#   llvm-profdata merge --memprof-version=N shop.yaml -o shop.vN.memprofdata
#   llvm-profdata show --memory shop.vN.memprofdata > shop.vN.yaml    (2 prints as 3 does)
HeapProfileRecords:
  - GUID: _Z4growv
    AllocSites:
      - Callstack:
          - { Function: _Z4growv, LineOffset: 1, Column: 10, IsInlineFrame: true }
          - { Function: _Z4loadv, LineOffset: 2, Column: 3, IsInlineFrame: false }
          - { Function: main, LineOffset: 4294967295, Column: 12345, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount: 2
          TotalSize: 4096
          TotalLifetime: 900000
          TotalLifetimeAccessDensity: 1
      - Callstack:
          - { Function: _Z4growv, LineOffset: 1, Column: 10, IsInlineFrame: false }
          - { Function: _Z4loadv, LineOffset: 2, Column: 3, IsInlineFrame: false }
          - { Function: main, LineOffset: 4294967295, Column: 12345, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount: 5
          TotalSize: 80
          TotalLifetime: 10
          TotalLifetimeAccessDensity: 70000
  - GUID: main
    CallSites:
      - Frames:
          - { Function: main, LineOffset: 4294967295, Column: 12345, IsInlineFrame: false }
        CalleeGuids: [ _Z4loadv, _Z5servev, _Z4idlev, _Z4stopv, 0x10 ]
  - GUID: _Z4idlev
DataAccessProfiles:
  SampledRecords:
    - Symbol: prices.llvm.7
      AccessCount: 10
      Locations:
        - { FileName: src/prices.cc, Line: 12 }
        - { FileName: "tarifs d'été.h", Line: 3 }
    - Hash: 77
      AccessCount: 300
  KnownColdSymbols: [ usage.__uniq.5.part.1, .str.2, banner ]
  KnownColdStrHashes: [ 9, 8 ]
...
