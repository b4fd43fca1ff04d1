---
# MemProfSummary:
#   Total contexts: 1
#   Total cold contexts: 1
#   Total hot contexts: 0
#   Maximum cold context total size: 4096
#   Maximum warm context total size: 0
#   Maximum hot context total size: 0
---
HeapProfileRecords:
  - GUID:            0xdb956436e78dd5fa
    CallSites:
      - Frames:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 4294967295, Column: 12345, 
              IsInlineFrame: false }
  - GUID:            0x67e823b9cf7f572a
  - GUID:            0x968f4cde3c4c047f
    AllocSites:
      - Callstack:
          - { Function: 0x968f4cde3c4c047f, LineOffset: 1, Column: 10, IsInlineFrame: true }
          - { Function: 0x1be66104c9e8b2f6, LineOffset: 2, Column: 3, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 4294967295, Column: 12345, 
              IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      2
          TotalSize:       4096
          TotalLifetime:   900000
          TotalLifetimeAccessDensity: 1
      - Callstack:
          - { Function: 0x968f4cde3c4c047f, LineOffset: 1, Column: 10, IsInlineFrame: false }
          - { Function: 0x1be66104c9e8b2f6, LineOffset: 2, Column: 3, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 4294967295, Column: 12345, 
              IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      5
          TotalSize:       80
          TotalLifetime:   10
          TotalLifetimeAccessDensity: 70000
...
