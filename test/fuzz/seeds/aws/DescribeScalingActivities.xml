<DescribeScalingActivitiesResponse>
 <DescribeScalingActivitiesResult>
  <Activities>
   <member>
    <StatusCode>Failed</StatusCode>
    <StatusMessage>No capacity</StatusMessage>
    <StartTime>2026-03-01T12:00:00Z</StartTime>
   </member>
  </Activities>
 </DescribeScalingActivitiesResult>
</DescribeScalingActivitiesResponse>
