---
# MemProfSummary:
#   Total contexts: 1
#   Total cold contexts: 1
#   Total hot contexts: 0
#   Maximum cold context total size: 1001
#   Maximum warm context total size: 0
#   Maximum hot context total size: 0
#   Num hot symbols and string literals: 2
#   Num known cold symbols: 1
#   Num known cold string literals: 1
---
HeapProfileRecords:
  - GUID:            0x9cbfdc6fdfe8cfc
    AllocSites:
      - Callstack:
          - { Function: 0x9cbfdc6fdfe8cfc, LineOffset: 0, Column: 32, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 1, Column: 3, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2
          TotalAccessCount: 0
          MinAccessCount:  0
          MaxAccessCount:  0
          TotalSize:       1001
          MinSize:         0
          MaxSize:         0
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   900000
          MinLifetime:     0
          MaxLifetime:     0
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 0
          MinAccessDensity: 0
          MaxAccessDensity: 0
          TotalLifetimeAccessDensity: 1
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 0
          AccessHistogramSize: 0
          AccessHistogram: 0
  - GUID:            0xdb956436e78dd5fa
    CallSites:
      - Frames:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 1, Column: 3, IsInlineFrame: false }
        CalleeGuids:     [ 0x9cbfdc6fdfe8cfc, 0x228a66755982ddbf ]
DataAccessProfiles:
  SampledRecords:
    - Hash:            42
      AccessCount:     90
    - Symbol:          prices
      AccessCount:     7
      Locations:
        - FileName:        prices.cc
          Line:            3
  KnownColdSymbols:
    - usage
  KnownColdStrHashes: [ 8 ]
...
