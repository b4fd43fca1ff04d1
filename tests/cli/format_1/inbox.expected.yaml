---
# MemProfSummary:
#   Total contexts: 15
#   Total cold contexts: 8
#   Total hot contexts: 0
#   Maximum cold context total size: 5986007383435941832
#   Maximum warm context total size: 3621940835481193967
#   Maximum hot context total size: 0
---
HeapProfileRecords:
  - GUID:            0xc6bb878a71698443
    AllocSites:
      - Callstack:
          - { Function: 0x785bb5b3bde472ce, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xc6bb878a71698443, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x7b4513102b0c8a18, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x2366351feaf75deb, LineOffset: 13, Column: 33, IsInlineFrame: false }
          - { Function: 0x77433558fd19d687, LineOffset: 11, Column: 4, IsInlineFrame: true }
          - { Function: 0x824f5d1a07746e74, LineOffset: 1, Column: 9, IsInlineFrame: true }
          - { Function: 0x1229ee9024966705, LineOffset: 0, Column: 69, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 12, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      3758096385
          TotalAccessCount: 527765581333395
          MinAccessCount:  5
          MaxAccessCount:  165
          TotalSize:       2234207627644896
          MinSize:         16
          MaxSize:         1024
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   128864051265771
          MinLifetime:     0
          MaxLifetime:     240019
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 222101348811151
          MinAccessDensity: 13
          MaxAccessDensity: 31
          TotalLifetimeAccessDensity: 76557792051353
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 31000
          AccessHistogramSize: 0
          AccessHistogram: 0
      - Callstack:
          - { Function: 0x785bb5b3bde472ce, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xc6bb878a71698443, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x7b4513102b0c8a18, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x1872f4eb3d1dcdf, LineOffset: 13, Column: 33, IsInlineFrame: false }
          - { Function: 0xe946242d154e38e, LineOffset: 11, Column: 4, IsInlineFrame: true }
          - { Function: 0x1de99209be08bdd8, LineOffset: 0, Column: 44, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 14, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2684354561
          TotalAccessCount: 3716349313789355
          MinAccessCount:  5
          MaxAccessCount:  11903250
          TotalSize:       17996806323453920
          MinSize:         16
          MaxSize:         8192
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   64431757197429
          MinLifetime:     0
          MaxLifetime:     240019
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 1
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 317758860718382
          MinAccessDensity: 10
          MaxAccessDensity: 290606
          TotalLifetimeAccessDensity: 59729573314675
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 31000
          AccessHistogramSize: 0
          AccessHistogram: 0
    CallSites:
      - Frames:
          - { Function: 0x785bb5b3bde472ce, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xc6bb878a71698443, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x7b4513102b0c8a18, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x1872f4eb3d1dcdf, LineOffset: 13, Column: 33, IsInlineFrame: false }
      - Frames:
          - { Function: 0x785bb5b3bde472ce, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xc6bb878a71698443, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x7b4513102b0c8a18, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x2366351feaf75deb, LineOffset: 13, Column: 33, IsInlineFrame: false }
  - GUID:            0x797a880784c34a05
    AllocSites:
      - Callstack:
          - { Function: 0x797a880784c34a05, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0x8b7b36616554e54c, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x74fde58d85c36a30, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x26f8cfccfd043ece, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 2, Column: 24, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2306867201
          TotalAccessCount: 498078767383298
          MinAccessCount:  0
          MaxAccessCount:  128
          TotalSize:       188086857094173280
          MinSize:         64
          MaxSize:         252
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   553682867323749
          MinLifetime:     240000
          MaxLifetime:     240043
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 458496348783267
          MinAccessDensity: 0
          MaxAccessDensity: 133
          TotalLifetimeAccessDensity: 0
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 0
          AccessHistogramSize: 0
          AccessHistogram: 0
  - GUID:            0x1229ee9024966705
    CallSites:
      - Frames:
          - { Function: 0x1229ee9024966705, LineOffset: 0, Column: 87, IsInlineFrame: false }
        CalleeGuids:     [ 0x338a40c17596f109, 0xdc2d9669ff53f292 ]
      - Frames:
          - { Function: 0x77433558fd19d687, LineOffset: 11, Column: 4, IsInlineFrame: true }
          - { Function: 0x824f5d1a07746e74, LineOffset: 1, Column: 9, IsInlineFrame: true }
          - { Function: 0x1229ee9024966705, LineOffset: 0, Column: 69, IsInlineFrame: false }
        CalleeGuids:     [ 0x2366351feaf75deb ]
  - GUID:            0x77433558fd19d687
    CallSites:
      - Frames:
          - { Function: 0x77433558fd19d687, LineOffset: 11, Column: 4, IsInlineFrame: true }
          - { Function: 0x824f5d1a07746e74, LineOffset: 1, Column: 9, IsInlineFrame: true }
          - { Function: 0x1229ee9024966705, LineOffset: 0, Column: 69, IsInlineFrame: false }
        CalleeGuids:     [ 0x2366351feaf75deb ]
  - GUID:            0x338a40c17596f109
    CallSites:
      - Frames:
          - { Function: 0x338a40c17596f109, LineOffset: 0, Column: 55, IsInlineFrame: false }
        CalleeGuids:     [ 0xcec9f3eb4bdff334 ]
  - GUID:            0x8b7b36616554e54c
    AllocSites:
      - Callstack:
          - { Function: 0x797a880784c34a05, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0x8b7b36616554e54c, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x74fde58d85c36a30, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x26f8cfccfd043ece, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 2, Column: 24, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2306867201
          TotalAccessCount: 498078767383298
          MinAccessCount:  0
          MaxAccessCount:  128
          TotalSize:       188086857094173280
          MinSize:         64
          MaxSize:         252
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   553682867323749
          MinLifetime:     240000
          MaxLifetime:     240043
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 458496348783267
          MinAccessDensity: 0
          MaxAccessDensity: 133
          TotalLifetimeAccessDensity: 0
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 0
          AccessHistogramSize: 0
          AccessHistogram: 0
    CallSites:
      - Frames:
          - { Function: 0x797a880784c34a05, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0x8b7b36616554e54c, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x74fde58d85c36a30, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x26f8cfccfd043ece, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 2, Column: 24, IsInlineFrame: false }
  - GUID:            0x11a757cee49e9a0c
    AllocSites:
      - Callstack:
          - { Function: 0x2aebcb2fa0cd5afb, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xa08a6d474c85d72e, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0xbbb22734111f6912, LineOffset: 1, Column: 16, IsInlineFrame: true }
          - { Function: 0xe1e615ff4f6671a3, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xf1542f286acca82f, LineOffset: 2, Column: 18, IsInlineFrame: true }
          - { Function: 0x11a757cee49e9a0c, LineOffset: 3, Column: 13, IsInlineFrame: false }
          - { Function: 0x64287e0727058627, LineOffset: 2, Column: 16, IsInlineFrame: true }
          - { Function: 0x8cdbf44cc5fa7333, LineOffset: 13, Column: 10, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 3, Column: 14, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2306867201
          TotalAccessCount: 52682000133340380
          MinAccessCount:  12
          MaxAccessCount:  1702
          TotalSize:       96757023244440000
          MinSize:         80
          MaxSize:         80
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   553682842157925
          MinLifetime:     240000
          MaxLifetime:     240043
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 65249418038839392
          MinAccessDensity: 15
          MaxAccessDensity: 2127
          TotalLifetimeAccessDensity: 134217729
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 8
          AccessHistogramSize: 0
          AccessHistogram: 0
    CallSites:
      - Frames:
          - { Function: 0x2aebcb2fa0cd5afb, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xa08a6d474c85d72e, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0xbbb22734111f6912, LineOffset: 1, Column: 16, IsInlineFrame: true }
          - { Function: 0xe1e615ff4f6671a3, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xf1542f286acca82f, LineOffset: 2, Column: 18, IsInlineFrame: true }
          - { Function: 0x11a757cee49e9a0c, LineOffset: 3, Column: 13, IsInlineFrame: false }
  - GUID:            0x785bb5b3bde472ce
    AllocSites:
      - Callstack:
          - { Function: 0x785bb5b3bde472ce, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xc6bb878a71698443, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x7b4513102b0c8a18, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x2366351feaf75deb, LineOffset: 13, Column: 33, IsInlineFrame: false }
          - { Function: 0x77433558fd19d687, LineOffset: 11, Column: 4, IsInlineFrame: true }
          - { Function: 0x824f5d1a07746e74, LineOffset: 1, Column: 9, IsInlineFrame: true }
          - { Function: 0x1229ee9024966705, LineOffset: 0, Column: 69, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 12, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      3758096385
          TotalAccessCount: 527765581333395
          MinAccessCount:  5
          MaxAccessCount:  165
          TotalSize:       2234207627644896
          MinSize:         16
          MaxSize:         1024
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   128864051265771
          MinLifetime:     0
          MaxLifetime:     240019
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 222101348811151
          MinAccessDensity: 13
          MaxAccessDensity: 31
          TotalLifetimeAccessDensity: 76557792051353
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 31000
          AccessHistogramSize: 0
          AccessHistogram: 0
      - Callstack:
          - { Function: 0x785bb5b3bde472ce, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xc6bb878a71698443, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x7b4513102b0c8a18, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x1872f4eb3d1dcdf, LineOffset: 13, Column: 33, IsInlineFrame: false }
          - { Function: 0xe946242d154e38e, LineOffset: 11, Column: 4, IsInlineFrame: true }
          - { Function: 0x1de99209be08bdd8, LineOffset: 0, Column: 44, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 14, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2684354561
          TotalAccessCount: 3716349313789355
          MinAccessCount:  5
          MaxAccessCount:  11903250
          TotalSize:       17996806323453920
          MinSize:         16
          MaxSize:         8192
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   64431757197429
          MinLifetime:     0
          MaxLifetime:     240019
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 1
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 317758860718382
          MinAccessDensity: 10
          MaxAccessDensity: 290606
          TotalLifetimeAccessDensity: 59729573314675
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 31000
          AccessHistogramSize: 0
          AccessHistogram: 0
  - GUID:            0x26f8cfccfd043ece
    AllocSites:
      - Callstack:
          - { Function: 0x797a880784c34a05, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0x8b7b36616554e54c, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x74fde58d85c36a30, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x26f8cfccfd043ece, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 2, Column: 24, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2306867201
          TotalAccessCount: 498078767383298
          MinAccessCount:  0
          MaxAccessCount:  128
          TotalSize:       188086857094173280
          MinSize:         64
          MaxSize:         252
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   553682867323749
          MinLifetime:     240000
          MaxLifetime:     240043
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 458496348783267
          MinAccessDensity: 0
          MaxAccessDensity: 133
          TotalLifetimeAccessDensity: 0
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 0
          AccessHistogramSize: 0
          AccessHistogram: 0
    CallSites:
      - Frames:
          - { Function: 0x797a880784c34a05, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0x8b7b36616554e54c, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x74fde58d85c36a30, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x26f8cfccfd043ece, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 2, Column: 24, IsInlineFrame: false }
  - GUID:            0xe946242d154e38e
    CallSites:
      - Frames:
          - { Function: 0xe946242d154e38e, LineOffset: 11, Column: 4, IsInlineFrame: true }
          - { Function: 0x1de99209be08bdd8, LineOffset: 0, Column: 44, IsInlineFrame: false }
        CalleeGuids:     [ 0x1872f4eb3d1dcdf ]
      - Frames:
          - { Function: 0xc434f9f554e922df, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xc95a7ddbfd4b61ff, LineOffset: 5, Column: 8, IsInlineFrame: true }
          - { Function: 0xe946242d154e38e, LineOffset: 5, Column: 6, IsInlineFrame: true }
          - { Function: 0x1de99209be08bdd8, LineOffset: 0, Column: 44, IsInlineFrame: false }
        CalleeGuids:     [ 0xcec9f3eb4bdff334 ]
  - GUID:            0xdc2d9669ff53f292
    CallSites:
      - Frames:
          - { Function: 0xdc2d9669ff53f292, LineOffset: 0, Column: 55, IsInlineFrame: false }
        CalleeGuids:     [ 0xcec9f3eb4bdff334 ]
  - GUID:            0xbbb22734111f6912
    AllocSites:
      - Callstack:
          - { Function: 0x2aebcb2fa0cd5afb, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xa08a6d474c85d72e, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0xbbb22734111f6912, LineOffset: 1, Column: 16, IsInlineFrame: true }
          - { Function: 0xe1e615ff4f6671a3, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xf1542f286acca82f, LineOffset: 2, Column: 18, IsInlineFrame: true }
          - { Function: 0x11a757cee49e9a0c, LineOffset: 3, Column: 13, IsInlineFrame: false }
          - { Function: 0x64287e0727058627, LineOffset: 2, Column: 16, IsInlineFrame: true }
          - { Function: 0x8cdbf44cc5fa7333, LineOffset: 13, Column: 10, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 3, Column: 14, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2306867201
          TotalAccessCount: 52682000133340380
          MinAccessCount:  12
          MaxAccessCount:  1702
          TotalSize:       96757023244440000
          MinSize:         80
          MaxSize:         80
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   553682842157925
          MinLifetime:     240000
          MaxLifetime:     240043
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 65249418038839392
          MinAccessDensity: 15
          MaxAccessDensity: 2127
          TotalLifetimeAccessDensity: 134217729
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 8
          AccessHistogramSize: 0
          AccessHistogram: 0
    CallSites:
      - Frames:
          - { Function: 0x2aebcb2fa0cd5afb, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xa08a6d474c85d72e, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0xbbb22734111f6912, LineOffset: 1, Column: 16, IsInlineFrame: true }
          - { Function: 0xe1e615ff4f6671a3, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xf1542f286acca82f, LineOffset: 2, Column: 18, IsInlineFrame: true }
          - { Function: 0x11a757cee49e9a0c, LineOffset: 3, Column: 13, IsInlineFrame: false }
  - GUID:            0x7b4513102b0c8a18
    AllocSites:
      - Callstack:
          - { Function: 0x785bb5b3bde472ce, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xc6bb878a71698443, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x7b4513102b0c8a18, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x2366351feaf75deb, LineOffset: 13, Column: 33, IsInlineFrame: false }
          - { Function: 0x77433558fd19d687, LineOffset: 11, Column: 4, IsInlineFrame: true }
          - { Function: 0x824f5d1a07746e74, LineOffset: 1, Column: 9, IsInlineFrame: true }
          - { Function: 0x1229ee9024966705, LineOffset: 0, Column: 69, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 12, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      3758096385
          TotalAccessCount: 527765581333395
          MinAccessCount:  5
          MaxAccessCount:  165
          TotalSize:       2234207627644896
          MinSize:         16
          MaxSize:         1024
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   128864051265771
          MinLifetime:     0
          MaxLifetime:     240019
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 222101348811151
          MinAccessDensity: 13
          MaxAccessDensity: 31
          TotalLifetimeAccessDensity: 76557792051353
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 31000
          AccessHistogramSize: 0
          AccessHistogram: 0
      - Callstack:
          - { Function: 0x785bb5b3bde472ce, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xc6bb878a71698443, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x7b4513102b0c8a18, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x1872f4eb3d1dcdf, LineOffset: 13, Column: 33, IsInlineFrame: false }
          - { Function: 0xe946242d154e38e, LineOffset: 11, Column: 4, IsInlineFrame: true }
          - { Function: 0x1de99209be08bdd8, LineOffset: 0, Column: 44, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 14, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2684354561
          TotalAccessCount: 3716349313789355
          MinAccessCount:  5
          MaxAccessCount:  11903250
          TotalSize:       17996806323453920
          MinSize:         16
          MaxSize:         8192
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   64431757197429
          MinLifetime:     0
          MaxLifetime:     240019
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 1
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 317758860718382
          MinAccessDensity: 10
          MaxAccessDensity: 290606
          TotalLifetimeAccessDensity: 59729573314675
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 31000
          AccessHistogramSize: 0
          AccessHistogram: 0
    CallSites:
      - Frames:
          - { Function: 0x785bb5b3bde472ce, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xc6bb878a71698443, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x7b4513102b0c8a18, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x1872f4eb3d1dcdf, LineOffset: 13, Column: 33, IsInlineFrame: false }
      - Frames:
          - { Function: 0x785bb5b3bde472ce, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xc6bb878a71698443, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x7b4513102b0c8a18, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x2366351feaf75deb, LineOffset: 13, Column: 33, IsInlineFrame: false }
  - GUID:            0x1de99209be08bdd8
    CallSites:
      - Frames:
          - { Function: 0xe946242d154e38e, LineOffset: 11, Column: 4, IsInlineFrame: true }
          - { Function: 0x1de99209be08bdd8, LineOffset: 0, Column: 44, IsInlineFrame: false }
        CalleeGuids:     [ 0x1872f4eb3d1dcdf ]
      - Frames:
          - { Function: 0xc434f9f554e922df, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xc95a7ddbfd4b61ff, LineOffset: 5, Column: 8, IsInlineFrame: true }
          - { Function: 0xe946242d154e38e, LineOffset: 5, Column: 6, IsInlineFrame: true }
          - { Function: 0x1de99209be08bdd8, LineOffset: 0, Column: 44, IsInlineFrame: false }
        CalleeGuids:     [ 0xcec9f3eb4bdff334 ]
  - GUID:            0xc434f9f554e922df
    CallSites:
      - Frames:
          - { Function: 0xc434f9f554e922df, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xc95a7ddbfd4b61ff, LineOffset: 5, Column: 8, IsInlineFrame: true }
          - { Function: 0x1872f4eb3d1dcdf, LineOffset: 22, Column: 4, IsInlineFrame: false }
        CalleeGuids:     [ 0xcec9f3eb4bdff334 ]
      - Frames:
          - { Function: 0xc434f9f554e922df, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xc95a7ddbfd4b61ff, LineOffset: 5, Column: 8, IsInlineFrame: true }
          - { Function: 0xe946242d154e38e, LineOffset: 5, Column: 6, IsInlineFrame: true }
          - { Function: 0x1de99209be08bdd8, LineOffset: 0, Column: 44, IsInlineFrame: false }
        CalleeGuids:     [ 0xcec9f3eb4bdff334 ]
  - GUID:            0x1872f4eb3d1dcdf
    AllocSites:
      - Callstack:
          - { Function: 0x785bb5b3bde472ce, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xc6bb878a71698443, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x7b4513102b0c8a18, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x1872f4eb3d1dcdf, LineOffset: 13, Column: 33, IsInlineFrame: false }
          - { Function: 0xe946242d154e38e, LineOffset: 11, Column: 4, IsInlineFrame: true }
          - { Function: 0x1de99209be08bdd8, LineOffset: 0, Column: 44, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 14, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2684354561
          TotalAccessCount: 3716349313789355
          MinAccessCount:  5
          MaxAccessCount:  11903250
          TotalSize:       17996806323453920
          MinSize:         16
          MaxSize:         8192
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   64431757197429
          MinLifetime:     0
          MaxLifetime:     240019
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 1
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 317758860718382
          MinAccessDensity: 10
          MaxAccessDensity: 290606
          TotalLifetimeAccessDensity: 59729573314675
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 31000
          AccessHistogramSize: 0
          AccessHistogram: 0
    CallSites:
      - Frames:
          - { Function: 0x785bb5b3bde472ce, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xc6bb878a71698443, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x7b4513102b0c8a18, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x1872f4eb3d1dcdf, LineOffset: 13, Column: 33, IsInlineFrame: false }
      - Frames:
          - { Function: 0xc434f9f554e922df, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xc95a7ddbfd4b61ff, LineOffset: 5, Column: 8, IsInlineFrame: true }
          - { Function: 0x1872f4eb3d1dcdf, LineOffset: 22, Column: 4, IsInlineFrame: false }
        CalleeGuids:     [ 0xcec9f3eb4bdff334 ]
  - GUID:            0x2df93dc7d4429de0
    AllocSites:
      - Callstack:
          - { Function: 0x2df93dc7d4429de0, LineOffset: 1, Column: 30, IsInlineFrame: true }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 2, Column: 42, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2147483649
          TotalAccessCount: 3008263813599968
          MinAccessCount:  2221
          MaxAccessCount:  2736
          TotalSize:       8796093022224
          MinSize:         8
          MaxSize:         8
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   515458352546729
          MinLifetime:     240018
          MaxLifetime:     240044
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 37603297669999599
          MinAccessDensity: 27762
          MaxAccessDensity: 34200
          TotalLifetimeAccessDensity: 304942678017
          MinLifetimeAccessDensity: 115
          MaxLifetimeAccessDensity: 142
          AccessHistogramSize: 0
          AccessHistogram: 0
  - GUID:            0xd3f352c2342e59a1
    AllocSites:
      - Callstack:
          - { Function: 0xd3f352c2342e59a1, LineOffset: 0, Column: 43, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 4, Column: 31, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2147483649
          TotalAccessCount: 0
          MinAccessCount:  0
          MaxAccessCount:  0
          TotalSize:       659706976666800000
          MinSize:         600000
          MaxSize:         600000
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   515454057579433
          MinLifetime:     240017
          MaxLifetime:     240042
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
          TotalLifetimeAccessDensity: 0
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 0
          AccessHistogramSize: 0
          AccessHistogram: 0
  - GUID:            0xe1e615ff4f6671a3
    AllocSites:
      - Callstack:
          - { Function: 0x2aebcb2fa0cd5afb, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xa08a6d474c85d72e, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0xbbb22734111f6912, LineOffset: 1, Column: 16, IsInlineFrame: true }
          - { Function: 0xe1e615ff4f6671a3, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xf1542f286acca82f, LineOffset: 2, Column: 18, IsInlineFrame: true }
          - { Function: 0x11a757cee49e9a0c, LineOffset: 3, Column: 13, IsInlineFrame: false }
          - { Function: 0x64287e0727058627, LineOffset: 2, Column: 16, IsInlineFrame: true }
          - { Function: 0x8cdbf44cc5fa7333, LineOffset: 13, Column: 10, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 3, Column: 14, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2306867201
          TotalAccessCount: 52682000133340380
          MinAccessCount:  12
          MaxAccessCount:  1702
          TotalSize:       96757023244440000
          MinSize:         80
          MaxSize:         80
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   553682842157925
          MinLifetime:     240000
          MaxLifetime:     240043
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 65249418038839392
          MinAccessDensity: 15
          MaxAccessDensity: 2127
          TotalLifetimeAccessDensity: 134217729
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 8
          AccessHistogramSize: 0
          AccessHistogram: 0
    CallSites:
      - Frames:
          - { Function: 0x2aebcb2fa0cd5afb, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xa08a6d474c85d72e, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0xbbb22734111f6912, LineOffset: 1, Column: 16, IsInlineFrame: true }
          - { Function: 0xe1e615ff4f6671a3, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xf1542f286acca82f, LineOffset: 2, Column: 18, IsInlineFrame: true }
          - { Function: 0x11a757cee49e9a0c, LineOffset: 3, Column: 13, IsInlineFrame: false }
  - GUID:            0x64287e0727058627
    CallSites:
      - Frames:
          - { Function: 0x64287e0727058627, LineOffset: 2, Column: 16, IsInlineFrame: true }
          - { Function: 0x8cdbf44cc5fa7333, LineOffset: 13, Column: 10, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 3, Column: 14, IsInlineFrame: false }
        CalleeGuids:     [ 0x11a757cee49e9a0c ]
  - GUID:            0x2366351feaf75deb
    AllocSites:
      - Callstack:
          - { Function: 0x785bb5b3bde472ce, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xc6bb878a71698443, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x7b4513102b0c8a18, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x2366351feaf75deb, LineOffset: 13, Column: 33, IsInlineFrame: false }
          - { Function: 0x77433558fd19d687, LineOffset: 11, Column: 4, IsInlineFrame: true }
          - { Function: 0x824f5d1a07746e74, LineOffset: 1, Column: 9, IsInlineFrame: true }
          - { Function: 0x1229ee9024966705, LineOffset: 0, Column: 69, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 12, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      3758096385
          TotalAccessCount: 527765581333395
          MinAccessCount:  5
          MaxAccessCount:  165
          TotalSize:       2234207627644896
          MinSize:         16
          MaxSize:         1024
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   128864051265771
          MinLifetime:     0
          MaxLifetime:     240019
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 222101348811151
          MinAccessDensity: 13
          MaxAccessDensity: 31
          TotalLifetimeAccessDensity: 76557792051353
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 31000
          AccessHistogramSize: 0
          AccessHistogram: 0
    CallSites:
      - Frames:
          - { Function: 0x785bb5b3bde472ce, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xc6bb878a71698443, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x7b4513102b0c8a18, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x2366351feaf75deb, LineOffset: 13, Column: 33, IsInlineFrame: false }
  - GUID:            0xa08a6d474c85d72e
    AllocSites:
      - Callstack:
          - { Function: 0x2aebcb2fa0cd5afb, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xa08a6d474c85d72e, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0xbbb22734111f6912, LineOffset: 1, Column: 16, IsInlineFrame: true }
          - { Function: 0xe1e615ff4f6671a3, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xf1542f286acca82f, LineOffset: 2, Column: 18, IsInlineFrame: true }
          - { Function: 0x11a757cee49e9a0c, LineOffset: 3, Column: 13, IsInlineFrame: false }
          - { Function: 0x64287e0727058627, LineOffset: 2, Column: 16, IsInlineFrame: true }
          - { Function: 0x8cdbf44cc5fa7333, LineOffset: 13, Column: 10, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 3, Column: 14, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2306867201
          TotalAccessCount: 52682000133340380
          MinAccessCount:  12
          MaxAccessCount:  1702
          TotalSize:       96757023244440000
          MinSize:         80
          MaxSize:         80
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   553682842157925
          MinLifetime:     240000
          MaxLifetime:     240043
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 65249418038839392
          MinAccessDensity: 15
          MaxAccessDensity: 2127
          TotalLifetimeAccessDensity: 134217729
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 8
          AccessHistogramSize: 0
          AccessHistogram: 0
    CallSites:
      - Frames:
          - { Function: 0x2aebcb2fa0cd5afb, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xa08a6d474c85d72e, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0xbbb22734111f6912, LineOffset: 1, Column: 16, IsInlineFrame: true }
          - { Function: 0xe1e615ff4f6671a3, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xf1542f286acca82f, LineOffset: 2, Column: 18, IsInlineFrame: true }
          - { Function: 0x11a757cee49e9a0c, LineOffset: 3, Column: 13, IsInlineFrame: false }
  - GUID:            0xf1542f286acca82f
    AllocSites:
      - Callstack:
          - { Function: 0x2aebcb2fa0cd5afb, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xa08a6d474c85d72e, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0xbbb22734111f6912, LineOffset: 1, Column: 16, IsInlineFrame: true }
          - { Function: 0xe1e615ff4f6671a3, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xf1542f286acca82f, LineOffset: 2, Column: 18, IsInlineFrame: true }
          - { Function: 0x11a757cee49e9a0c, LineOffset: 3, Column: 13, IsInlineFrame: false }
          - { Function: 0x64287e0727058627, LineOffset: 2, Column: 16, IsInlineFrame: true }
          - { Function: 0x8cdbf44cc5fa7333, LineOffset: 13, Column: 10, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 3, Column: 14, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2306867201
          TotalAccessCount: 52682000133340380
          MinAccessCount:  12
          MaxAccessCount:  1702
          TotalSize:       96757023244440000
          MinSize:         80
          MaxSize:         80
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   553682842157925
          MinLifetime:     240000
          MaxLifetime:     240043
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 65249418038839392
          MinAccessDensity: 15
          MaxAccessDensity: 2127
          TotalLifetimeAccessDensity: 134217729
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 8
          AccessHistogramSize: 0
          AccessHistogram: 0
    CallSites:
      - Frames:
          - { Function: 0x2aebcb2fa0cd5afb, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xa08a6d474c85d72e, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0xbbb22734111f6912, LineOffset: 1, Column: 16, IsInlineFrame: true }
          - { Function: 0xe1e615ff4f6671a3, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xf1542f286acca82f, LineOffset: 2, Column: 18, IsInlineFrame: true }
          - { Function: 0x11a757cee49e9a0c, LineOffset: 3, Column: 13, IsInlineFrame: false }
  - GUID:            0x74fde58d85c36a30
    AllocSites:
      - Callstack:
          - { Function: 0x797a880784c34a05, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0x8b7b36616554e54c, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x74fde58d85c36a30, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x26f8cfccfd043ece, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 2, Column: 24, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2306867201
          TotalAccessCount: 498078767383298
          MinAccessCount:  0
          MaxAccessCount:  128
          TotalSize:       188086857094173280
          MinSize:         64
          MaxSize:         252
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   553682867323749
          MinLifetime:     240000
          MaxLifetime:     240043
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 458496348783267
          MinAccessDensity: 0
          MaxAccessDensity: 133
          TotalLifetimeAccessDensity: 0
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 0
          AccessHistogramSize: 0
          AccessHistogram: 0
    CallSites:
      - Frames:
          - { Function: 0x797a880784c34a05, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0x8b7b36616554e54c, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x74fde58d85c36a30, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x26f8cfccfd043ece, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 2, Column: 24, IsInlineFrame: false }
  - GUID:            0x17ab0e8a9fd10f2
    CallSites:
      - Frames:
          - { Function: 0x17ab0e8a9fd10f2, LineOffset: 1, Column: 8, IsInlineFrame: false }
        CalleeGuids:     [ 0xcec9f3eb4bdff334 ]
      - Frames:
          - { Function: 0x17ab0e8a9fd10f2, LineOffset: 2, Column: 26, IsInlineFrame: false }
        CalleeGuids:     [ 0x338a40c17596f109, 0xdc2d9669ff53f292 ]
  - GUID:            0x8cdbf44cc5fa7333
    CallSites:
      - Frames:
          - { Function: 0x64287e0727058627, LineOffset: 2, Column: 16, IsInlineFrame: true }
          - { Function: 0x8cdbf44cc5fa7333, LineOffset: 13, Column: 10, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 3, Column: 14, IsInlineFrame: false }
        CalleeGuids:     [ 0x11a757cee49e9a0c ]
  - GUID:            0xcec9f3eb4bdff334
    AllocSites:
      - Callstack:
          - { Function: 0xcec9f3eb4bdff334, LineOffset: 0, Column: 47, IsInlineFrame: false }
          - { Function: 0x17ab0e8a9fd10f2, LineOffset: 1, Column: 8, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 8, Column: 14, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2883584001
          TotalAccessCount: 464774560177920876
          MinAccessCount:  26
          MaxAccessCount:  136
          TotalSize:       3621940835481193967
          MinSize:         200
          MaxSize:         999
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   6291457
          MinLifetime:     0
          MaxLifetime:     9
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 73997132549441061
          MinAccessDensity: 12
          MaxAccessDensity: 17
          TotalLifetimeAccessDensity: 35278989819959
          MinLifetimeAccessDensity: 1333
          MaxLifetimeAccessDensity: 17000
          AccessHistogramSize: 0
          AccessHistogram: 0
      - Callstack:
          - { Function: 0xcec9f3eb4bdff334, LineOffset: 0, Column: 47, IsInlineFrame: false }
          - { Function: 0x338a40c17596f109, LineOffset: 0, Column: 55, IsInlineFrame: false }
          - { Function: 0x17ab0e8a9fd10f2, LineOffset: 2, Column: 26, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 8, Column: 14, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2838495233
          TotalAccessCount: 151795276796115063
          MinAccessCount:  51
          MaxAccessCount:  51
          TotalSize:       1190551190557765200
          MinSize:         400
          MaxSize:         400
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   11534336
          MinLifetime:     0
          MaxLifetime:     9
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 35716535716732956
          MinAccessDensity: 12
          MaxAccessDensity: 12
          TotalLifetimeAccessDensity: 34050757623863
          MinLifetimeAccessDensity: 1333
          MaxLifetimeAccessDensity: 12000
          AccessHistogramSize: 0
          AccessHistogram: 0
      - Callstack:
          - { Function: 0xcec9f3eb4bdff334, LineOffset: 0, Column: 47, IsInlineFrame: false }
          - { Function: 0xdc2d9669ff53f292, LineOffset: 0, Column: 55, IsInlineFrame: false }
          - { Function: 0x17ab0e8a9fd10f2, LineOffset: 2, Column: 26, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 8, Column: 14, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2928672769
          TotalAccessCount: 119766503078940393
          MinAccessCount:  39
          MaxAccessCount:  39
          TotalSize:       921280792914926100
          MinSize:         300
          MaxSize:         300
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   1048577
          MinLifetime:     0
          MaxLifetime:     1
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 39922167692980131
          MinAccessDensity: 13
          MaxAccessDensity: 13
          TotalLifetimeAccessDensity: 38072745984059
          MinLifetimeAccessDensity: 13000
          MaxLifetimeAccessDensity: 13000
          AccessHistogramSize: 0
          AccessHistogram: 0
      - Callstack:
          - { Function: 0xcec9f3eb4bdff334, LineOffset: 0, Column: 47, IsInlineFrame: false }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 1, Column: 21, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2306867201
          TotalAccessCount: 1210562302183281
          MinAccessCount:  1
          MaxAccessCount:  2
          TotalSize:       5986007383435941832
          MinSize:         2000
          MaxSize:         7999
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   553682867323749
          MinLifetime:     240000
          MaxLifetime:     240043
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 0
          MinAccessDensity: 0
          MaxAccessDensity: 0
          TotalLifetimeAccessDensity: 0
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 0
          AccessHistogramSize: 0
          AccessHistogram: 0
      - Callstack:
          - { Function: 0xcec9f3eb4bdff334, LineOffset: 0, Column: 47, IsInlineFrame: false }
          - { Function: 0x338a40c17596f109, LineOffset: 0, Column: 55, IsInlineFrame: false }
          - { Function: 0x1229ee9024966705, LineOffset: 0, Column: 87, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 12, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      3623878657
          TotalAccessCount: 29686813949999
          MinAccessCount:  1
          MaxAccessCount:  1
          TotalSize:       890604418499970000
          MinSize:         30000
          MaxSize:         30000
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   869787919975777
          MinLifetime:     240000
          MaxLifetime:     240042
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 0
          MinAccessDensity: 0
          MaxAccessDensity: 0
          TotalLifetimeAccessDensity: 0
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 0
          AccessHistogramSize: 0
          AccessHistogram: 0
      - Callstack:
          - { Function: 0xcec9f3eb4bdff334, LineOffset: 0, Column: 47, IsInlineFrame: false }
          - { Function: 0xdc2d9669ff53f292, LineOffset: 0, Column: 55, IsInlineFrame: false }
          - { Function: 0x1229ee9024966705, LineOffset: 0, Column: 87, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 12, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      3758096385
          TotalAccessCount: 30786325577776
          MinAccessCount:  1
          MaxAccessCount:  1
          TotalSize:       692692325499960000
          MinSize:         22500
          MaxSize:         22500
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   901998429865343
          MinLifetime:     240000
          MaxLifetime:     240042
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 0
          MinAccessDensity: 0
          MaxAccessDensity: 0
          TotalLifetimeAccessDensity: 0
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 0
          AccessHistogramSize: 0
          AccessHistogram: 0
      - Callstack:
          - { Function: 0xcec9f3eb4bdff334, LineOffset: 0, Column: 47, IsInlineFrame: false }
          - { Function: 0xc434f9f554e922df, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xc95a7ddbfd4b61ff, LineOffset: 5, Column: 8, IsInlineFrame: true }
          - { Function: 0x1872f4eb3d1dcdf, LineOffset: 22, Column: 4, IsInlineFrame: false }
          - { Function: 0xe946242d154e38e, LineOffset: 11, Column: 4, IsInlineFrame: true }
          - { Function: 0x1de99209be08bdd8, LineOffset: 0, Column: 44, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 14, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2684354561
          TotalAccessCount: 10995116482828
          MinAccessCount:  1
          MaxAccessCount:  26101
          TotalSize:       14197993649494475
          MinSize:         1042
          MaxSize:         1476
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   644299855234079
          MinLifetime:     240000
          MaxLifetime:     240041
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 16914
          MinAccessDensity: 0
          MaxAccessDensity: 1885
          TotalLifetimeAccessDensity: 1
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 7
          AccessHistogramSize: 0
          AccessHistogram: 0
      - Callstack:
          - { Function: 0xcec9f3eb4bdff334, LineOffset: 0, Column: 47, IsInlineFrame: false }
          - { Function: 0xc434f9f554e922df, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xc95a7ddbfd4b61ff, LineOffset: 5, Column: 8, IsInlineFrame: true }
          - { Function: 0xe946242d154e38e, LineOffset: 5, Column: 6, IsInlineFrame: true }
          - { Function: 0x1de99209be08bdd8, LineOffset: 0, Column: 44, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 14, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2222981121
          TotalAccessCount: 292470098716924
          MinAccessCount:  1
          MaxAccessCount:  28051
          TotalSize:       369201710956594766
          MinSize:         1002
          MaxSize:         1499
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   533546078831429
          MinLifetime:     240000
          MaxLifetime:     240041
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 453021
          MinAccessDensity: 0
          MaxAccessDensity: 1923
          TotalLifetimeAccessDensity: 1
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 8
          AccessHistogramSize: 0
          AccessHistogram: 0
  - GUID:            0x824f5d1a07746e74
    CallSites:
      - Frames:
          - { Function: 0x77433558fd19d687, LineOffset: 11, Column: 4, IsInlineFrame: true }
          - { Function: 0x824f5d1a07746e74, LineOffset: 1, Column: 9, IsInlineFrame: true }
          - { Function: 0x1229ee9024966705, LineOffset: 0, Column: 69, IsInlineFrame: false }
        CalleeGuids:     [ 0x2366351feaf75deb ]
  - GUID:            0x6b823e6dfbea6775
    AllocSites:
      - Callstack:
          - { Function: 0x797a880784c34a05, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0x8b7b36616554e54c, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x74fde58d85c36a30, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x26f8cfccfd043ece, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 2, Column: 24, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2306867201
          TotalAccessCount: 498078767383298
          MinAccessCount:  0
          MaxAccessCount:  128
          TotalSize:       188086857094173280
          MinSize:         64
          MaxSize:         252
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   553682867323749
          MinLifetime:     240000
          MaxLifetime:     240043
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 458496348783267
          MinAccessDensity: 0
          MaxAccessDensity: 133
          TotalLifetimeAccessDensity: 0
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 0
          AccessHistogramSize: 0
          AccessHistogram: 0
    CallSites:
      - Frames:
          - { Function: 0x64287e0727058627, LineOffset: 2, Column: 16, IsInlineFrame: true }
          - { Function: 0x8cdbf44cc5fa7333, LineOffset: 13, Column: 10, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 3, Column: 14, IsInlineFrame: false }
        CalleeGuids:     [ 0x11a757cee49e9a0c ]
      - Frames:
          - { Function: 0x6b823e6dfbea6775, LineOffset: 1, Column: 21, IsInlineFrame: false }
        CalleeGuids:     [ 0xcec9f3eb4bdff334 ]
      - Frames:
          - { Function: 0x797a880784c34a05, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0x8b7b36616554e54c, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0x74fde58d85c36a30, LineOffset: 3, Column: 20, IsInlineFrame: true }
          - { Function: 0x26f8cfccfd043ece, LineOffset: 11, Column: 22, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 2, Column: 24, IsInlineFrame: false }
  - GUID:            0x65a142072ce80879
    AllocSites:
      - Callstack:
          - { Function: 0x65a142072ce80879, LineOffset: 1, Column: 30, IsInlineFrame: true }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 3, Column: 42, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2147483649
          TotalAccessCount: 3103921325216419
          MinAccessCount:  2328
          MaxAccessCount:  2823
          TotalSize:       8796093022224
          MinSize:         8
          MaxSize:         8
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   515458352546729
          MinLifetime:     240018
          MaxLifetime:     240044
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 38798466809391349
          MinAccessDensity: 29100
          MaxAccessDensity: 35287
          TotalLifetimeAccessDensity: 315680096257
          MinLifetimeAccessDensity: 121
          MaxLifetimeAccessDensity: 147
          AccessHistogramSize: 0
          AccessHistogram: 0
  - GUID:            0xdb956436e78dd5fa
    AllocSites:
      - Callstack:
          - { Function: 0x2df93dc7d4429de0, LineOffset: 1, Column: 30, IsInlineFrame: true }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 2, Column: 42, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2147483649
          TotalAccessCount: 3008263813599968
          MinAccessCount:  2221
          MaxAccessCount:  2736
          TotalSize:       8796093022224
          MinSize:         8
          MaxSize:         8
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   515458352546729
          MinLifetime:     240018
          MaxLifetime:     240044
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 37603297669999599
          MinAccessDensity: 27762
          MaxAccessDensity: 34200
          TotalLifetimeAccessDensity: 304942678017
          MinLifetimeAccessDensity: 115
          MaxLifetimeAccessDensity: 142
          AccessHistogramSize: 0
          AccessHistogram: 0
      - Callstack:
          - { Function: 0x65a142072ce80879, LineOffset: 1, Column: 30, IsInlineFrame: true }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 3, Column: 42, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2147483649
          TotalAccessCount: 3103921325216419
          MinAccessCount:  2328
          MaxAccessCount:  2823
          TotalSize:       8796093022224
          MinSize:         8
          MaxSize:         8
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   515458352546729
          MinLifetime:     240018
          MaxLifetime:     240044
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 0
          NumSameAllocCpu: 0
          NumSameDeallocCpu: 0
          DataTypeId:      0
          TotalAccessDensity: 38798466809391349
          MinAccessDensity: 29100
          MaxAccessDensity: 35287
          TotalLifetimeAccessDensity: 315680096257
          MinLifetimeAccessDensity: 121
          MaxLifetimeAccessDensity: 147
          AccessHistogramSize: 0
          AccessHistogram: 0
    CallSites:
      - Frames:
          - { Function: 0x2df93dc7d4429de0, LineOffset: 1, Column: 30, IsInlineFrame: true }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 2, Column: 42, IsInlineFrame: false }
      - Frames:
          - { Function: 0x65a142072ce80879, LineOffset: 1, Column: 30, IsInlineFrame: true }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 3, Column: 42, IsInlineFrame: false }
      - Frames:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 4, Column: 31, IsInlineFrame: false }
        CalleeGuids:     [ 0xd3f352c2342e59a1 ]
      - Frames:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 8, Column: 14, IsInlineFrame: false }
        CalleeGuids:     [ 0x17ab0e8a9fd10f2 ]
      - Frames:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 15, IsInlineFrame: false }
        CalleeGuids:     [ 0x6b823e6dfbea6775 ]
      - Frames:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 12, Column: 15, IsInlineFrame: false }
        CalleeGuids:     [ 0x1229ee9024966705 ]
      - Frames:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 14, Column: 15, IsInlineFrame: false }
        CalleeGuids:     [ 0x1de99209be08bdd8 ]
  - GUID:            0x2aebcb2fa0cd5afb
    AllocSites:
      - Callstack:
          - { Function: 0x2aebcb2fa0cd5afb, LineOffset: 25, Column: 27, IsInlineFrame: true }
          - { Function: 0xa08a6d474c85d72e, LineOffset: 1, Column: 20, IsInlineFrame: true }
          - { Function: 0xbbb22734111f6912, LineOffset: 1, Column: 16, IsInlineFrame: true }
          - { Function: 0xe1e615ff4f6671a3, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xf1542f286acca82f, LineOffset: 2, Column: 18, IsInlineFrame: true }
          - { Function: 0x11a757cee49e9a0c, LineOffset: 3, Column: 13, IsInlineFrame: false }
          - { Function: 0x64287e0727058627, LineOffset: 2, Column: 16, IsInlineFrame: true }
          - { Function: 0x8cdbf44cc5fa7333, LineOffset: 13, Column: 10, IsInlineFrame: true }
          - { Function: 0x6b823e6dfbea6775, LineOffset: 3, Column: 14, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 10, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2306867201
          TotalAccessCount: 52682000133340380
          MinAccessCount:  12
          MaxAccessCount:  1702
          TotalSize:       96757023244440000
          MinSize:         80
          MaxSize:         80
          AllocTimestamp:  0
          DeallocTimestamp: 0
          TotalLifetime:   553682842157925
          MinLifetime:     240000
          MaxLifetime:     240043
          AllocCpuId:      0
          DeallocCpuId:    0
          NumMigratedCpu:  0
          NumLifetimeOverlaps: 4294967295
          NumSameAllocCpu: 4294967295
          NumSameDeallocCpu: 4294967295
          DataTypeId:      0
          TotalAccessDensity: 65249418038839392
          MinAccessDensity: 15
          MaxAccessDensity: 2127
          TotalLifetimeAccessDensity: 134217729
          MinLifetimeAccessDensity: 0
          MaxLifetimeAccessDensity: 8
          AccessHistogramSize: 0
          AccessHistogram: 0
  - GUID:            0xc95a7ddbfd4b61ff
    CallSites:
      - Frames:
          - { Function: 0xc434f9f554e922df, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xc95a7ddbfd4b61ff, LineOffset: 5, Column: 8, IsInlineFrame: true }
          - { Function: 0x1872f4eb3d1dcdf, LineOffset: 22, Column: 4, IsInlineFrame: false }
        CalleeGuids:     [ 0xcec9f3eb4bdff334 ]
      - Frames:
          - { Function: 0xc434f9f554e922df, LineOffset: 2, Column: 23, IsInlineFrame: true }
          - { Function: 0xc95a7ddbfd4b61ff, LineOffset: 5, Column: 8, IsInlineFrame: true }
          - { Function: 0xe946242d154e38e, LineOffset: 5, Column: 6, IsInlineFrame: true }
          - { Function: 0x1de99209be08bdd8, LineOffset: 0, Column: 44, IsInlineFrame: false }
        CalleeGuids:     [ 0xcec9f3eb4bdff334 ]
...
