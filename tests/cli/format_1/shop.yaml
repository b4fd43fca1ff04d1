---
HeapProfileRecords:
  - GUID: _Z4makei
    AllocSites:
      - Callstack:
          - { Function: _Z4makei, LineOffset: 0, Column: 32, IsInlineFrame: false }
          - { Function: main, LineOffset: 1, Column: 3, IsInlineFrame: false }
        MemInfoBlock: { AllocCount: 2, TotalSize: 1001, TotalLifetime: 900000, TotalLifetimeAccessDensity: 1 }
  - GUID: main
    CallSites:
      - Frames:
          - { Function: main, LineOffset: 1, Column: 3, IsInlineFrame: false }
        CalleeGuids: [_Z5otherv, _Z4makei]
DataAccessProfiles:
  SampledRecords:
    - { Symbol: prices, AccessCount: 7, Locations: [{ FileName: prices.cc, Line: 3 }] }
    - { Hash: 42, AccessCount: 90 }
  KnownColdSymbols: [usage]
  KnownColdStrHashes: [8]
...
